-- Idle conditions: N gates, each with a condition on its own charge. Four of them are charged on any tick.
-- Nothing is polled: a write marks its gate by hand, which is what Wire works out for itself.
local N, TICKS = tonumber(arg[1]), tonumber(arg[2])
assert(N and TICKS, "usage: whens.lua N TICKS")

local levelRng = 12345
local function roll(bound)
  levelRng = levelRng * 48271 % 2147483647
  return levelRng % bound
end

local function mix(h, v) return (h * 65599 + v) % 1000000007 end

local woken, wokenCount = {}, 0

local function wake(entity)
  if not entity.isWoken then
    entity.isWoken = true
    wokenCount = wokenCount + 1
    woken[wokenCount] = entity
  end
end

-- Runs the reaction of each woken entity whose condition has turned true, until none is awake.
local function settle()
  while wokenCount > 0 do
    local entity = woken[wokenCount]
    wokenCount = wokenCount - 1
    entity.isWoken = false
    local held, holds = entity.held, entity:condition()
    entity.held = holds
    if holds and not held then entity:react() end
  end
end

local Gate = {}
Gate.__index = Gate
function Gate:addCharge(amount)
  self.charge = self.charge + amount
  wake(self)
end
function Gate:condition() return self.charge >= self.threshold end
function Gate:react()
  self.openings, self.charge = self.openings + 1, 0
  wake(self)
end

local gates = {}
for i = 1, N do
  gates[i] = setmetatable({ threshold = 5 + roll(20), charge = 0, openings = 0, held = false, isWoken = false }, Gate)
end

for _ = 1, TICKS - 1 do
  for amount = 1, 4 do gates[roll(N) + 1]:addCharge(amount) end
  settle()
end

local h = 0
for _, gate in ipairs(gates) do h = mix(mix(h, gate.openings), gate.charge) end
print(string.format("checksum %d", h))
