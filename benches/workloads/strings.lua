-- Strings, lists and maps: N traders each find a named item on every tick, and sell their bag when it is full.
local N, TICKS = tonumber(arg[1]), tonumber(arg[2])
assert(N and TICKS, "usage: strings.lua N TICKS")

local levelRng = 12345
local function roll(bound)
  levelRng = levelRng * 48271 % 2147483647
  return levelRng % bound
end

local function mix(h, v) return (h * 65599 + v) % 1000000007 end

local BAG_SIZE = 12
local grades = { "worn", "plain", "fine", "rare" }
local kinds = { "sword", "shield", "potion", "ring", "lantern", "rope" }

local function contains(list, wanted)
  for i = 1, #list do
    if list[i] == wanted then return true end
  end
  return false
end

local Trader = {}
Trader.__index = Trader

function Trader:tick()
  local bag = self.bag
  local item = grades[roll(4) + 1] .. " " .. kinds[roll(6) + 1] .. " " .. roll(10)
  if not contains(bag, item) then bag[#bag + 1] = item end
  if #bag >= BAG_SIZE then self:sell() end
end

function Trader:sell()
  local bag, takings, lines, kept = self.bag, self.takings, {}, {}
  for i = 1, #bag do
    local item = bag[i]
    local kind, price = item:match("^%S+ (%S+) (%S+)$")
    takings[kind] = (takings[kind] or 0) + tonumber(price)
    lines[i] = kind:upper() .. ": " .. price .. "; "
    if #kept < 4 and item:sub(1, 4) == "rare" then kept[#kept + 1] = item end
  end
  self.receipt = table.concat(lines)
  self.printed = self.printed + #self.receipt
  self.bag = kept
end

local traders = {}
for i = 1, N do traders[i] = setmetatable({ bag = {}, takings = {}, receipt = "", printed = 0 }, Trader) end

for _ = 1, TICKS do
  for i = 1, N do traders[i]:tick() end
end

local h = 0
for _, trader in ipairs(traders) do
  h = mix(mix(h, trader.printed), #trader.bag)
  h = mix(h, (trader.receipt:find("RING", 1, true) or 1000) - 1)
  for _, kind in ipairs(kinds) do h = mix(h, trader.takings[kind] or 0) end
end
print(string.format("checksum %d", h))
