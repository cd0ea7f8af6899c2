-- The first arguments are the server's run ID, its uptime in seconds, and its place, which is empty if unknown. Then
-- each swap is four arguments: the key, 1 if it must exist, the value that it must hold then, and its new value.
--
-- Returns whether each swap matched, and whether the hash came to this run by a restart: it was last written at this
-- place, before this server started. Any other was copied here, so the uptime says nothing about when writes were lost.
local run, uptime, place, now = ARGV[1], tonumber(ARGV[2]), ARGV[3], tonumber(redis.call('TIME')[1])
local last_write = redis.call('HGET', KEYS[1], '_last_write') or ''
local last_run, last_time, is_restart, last_place = string.match(last_write, '^(%S+) (%d+) ([01]) (.*)$')
if last_run ~= run then
    is_restart = place ~= '' and last_place == place and tonumber(last_time) <= now - uptime and '1' or '0'
end

local matched = {}
for at = 4, #ARGV, 4 do
    local key, must_exist, expected, new = unpack(ARGV, at, at + 3)
    -- HGET gives false for a key that is absent.
    if redis.call('HGET', KEYS[1], key) == (must_exist == '1' and expected) then
        redis.call('HSET', KEYS[1], key, new, '_last_write', table.concat({ run, now, is_restart, place }, ' '))
        table.insert(matched, 1)
    else
        table.insert(matched, 0)
    end
end
return { matched, tonumber(is_restart) }
