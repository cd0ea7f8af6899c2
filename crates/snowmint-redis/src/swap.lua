-- The first arguments are the server's run ID and its uptime in seconds. Then each swap is four arguments: the key,
-- 1 if it must exist, the value that it must hold then, and its new value.
--
-- Returns whether each swap matched, and whether the hash was last written before this server started. One that
-- another server wrote since then was copied here, so the uptime says nothing about when writes were lost.
local run, uptime, now = ARGV[1], tonumber(ARGV[2]), tonumber(redis.call('TIME')[1])
local last_write = redis.call('HGET', KEYS[1], '_last_write') or ''
local last_run, last_time, predates_start = string.match(last_write, '^(%S+) (%d+) ([01])$')
if last_run ~= run then
    predates_start = last_time and tonumber(last_time) <= now - uptime and '1' or '0'
end

local matched = {}
for at = 3, #ARGV, 4 do
    local key, must_exist, expected, new = unpack(ARGV, at, at + 3)
    -- HGET gives false for a key that is absent.
    if redis.call('HGET', KEYS[1], key) == (must_exist == '1' and expected) then
        redis.call('HSET', KEYS[1], key, new, '_last_write', run .. ' ' .. now .. ' ' .. predates_start)
        table.insert(matched, 1)
    else
        table.insert(matched, 0)
    end
end
return { matched, tonumber(predates_start) }
