-- Each swap is four arguments: the key, 1 if it must exist, the value that it must hold then, and its new value.
local matched = {}
for at = 1, #ARGV, 4 do
    local key, must_exist, expected, new = unpack(ARGV, at, at + 3)
    -- HGET gives false for a key that is absent.
    if redis.call('HGET', KEYS[1], key) == (must_exist == '1' and expected) then
        redis.call('HSET', KEYS[1], key, new)
        table.insert(matched, 1)
    else
        table.insert(matched, 0)
    end
end
return matched
