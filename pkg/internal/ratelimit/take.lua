-- Takes a token from every bucket in KEYS or from none, by the generic cell rate algorithm.
-- ARGV has the cost and the capacity of each bucket. The reply is 1 or 0, followed by each bucket's debt. All are nanoseconds.
-- A value is the time of its last change in microseconds and the debt at that time, because their sum would not fit in a double.
local clock = redis.call("TIME")
local now = clock[1] * 1000000 + clock[2]
---@type number[]
local debts = {}
local admitted = 1
for i, key in ipairs(KEYS) do
  local changed, debt = string.match(redis.call("GET", key) or "", "^(%d+) (%d+)$")
  debts[i] = changed and math.max(0, debt - math.max(0, now - changed) * 1000) or 0
  if debts[i] + ARGV[2 * i - 1] > tonumber(ARGV[2 * i]) then
    admitted = 0
  end
end
if admitted == 1 then
  for i, key in ipairs(KEYS) do
    debts[i] = debts[i] + ARGV[2 * i - 1]
    redis.call("SET", key, string.format("%.0f %.0f", now, debts[i]), "PX", math.floor(debts[i] / 1000000) + 1)
  end
end
return { admitted, unpack(debts) }
