-- Keys by name: on every tick, each of N changers applies its key, action and source text to another of N props.
-- Unlike Wire, this checks no overflow, minds letter case, and parses each vector text only once.
local N, TICKS = tonumber(arg[1]), tonumber(arg[2])
assert(N and TICKS, "usage: changes.lua N TICKS")

local levelRng = 12345
local function roll(bound)
  levelRng = levelRng * 48271 % 2147483647
  return levelRng % bound
end

local function mix(h, v) return (h * 65599 + v) % 1000000007 end

-- The two Luas spell bitwise operators differently; each gets its native form.
local actions = assert(load(jit
  and "local bit = bit; return { Or = bit.bor, Xor = bit.bxor,"
    .. " ClearBits = function(c, s) return bit.band(c, bit.bnot(s)) end }"
  or "return { Or = function(c, s) return c | s end, Xor = function(c, s) return c ~ s end,"
    .. " ClearBits = function(c, s) return c & ~s end }"))()
function actions.Replace(_, s) return s end
function actions.Add(c, s) return c + s end
function actions.Mul(c, s) return c * s end
function actions.Div(c, s) return c / s end
function actions.Mod(c, s) return c % s end
function actions.Append(c, s) return c .. s end
actions.Max = math.max

local vectors = setmetatable({}, {
  __index = function(cache, text)
    local x, y, z = text:match("^(%S+) (%S+) (%S+)$")
    local vector = { x = tonumber(x or text), y = tonumber(y or text), z = tonumber(z or text) }
    cache[text] = vector
    return vector
  end,
})

local KINDS = {
  visits = "number", score = "number", effects = "number", health = "number", origin = "vector", message = "string",
}

local function change(entity, key, action, value, skipped)
  local kind, apply = KINDS[key], actions[action]
  if kind == "number" then
    entity[key] = apply(entity[key], tonumber(value))
  elseif kind == "vector" then
    local old, source = entity[key], vectors[value]
    if not skipped.x then old.x = apply(old.x, source.x) end
    if not skipped.y then old.y = apply(old.y, source.y) end
    if not skipped.z then old.z = apply(old.z, source.z) end
  else
    entity[key] = apply(entity[key], value)
  end
end

local props, changers = {}, {}

local Changer = {}
Changer.__index = Changer
function Changer:tick()
  local at, recipe = (self.at + self.stride) % N, self.recipe
  self.at = at
  change(props[at + 1], recipe.key, recipe.action, recipe.value, recipe.skipped)
end

local function recipeFor(key, action, value)
  return { key = key, action = action, value = value, skipped = { z = true } }
end

local recipes = {
  recipeFor("visits", "Add", "1"),
  recipeFor("score", "Add", "250"),
  recipeFor("score", "Mul", "3"),
  recipeFor("score", "Mod", "1009"),
  recipeFor("effects", "Or", "128"),
  recipeFor("effects", "Xor", "41"),
  recipeFor("effects", "ClearBits", "136"),
  recipeFor("health", "Add", "12.5"),
  recipeFor("health", "Div", "1.25"),
  recipeFor("health", "Max", "20"),
  recipeFor("origin", "Add", "16 -32 8.5"),
  recipeFor("origin", "Mul", "0.5"),
  recipeFor("message", "Replace", "Eliminate all "),
  recipeFor("message", "Append", "aliens"),
}
for i = 1, N do
  props[i] = {
    visits = roll(1000), score = roll(1000), effects = 0, health = 100.0, message = "",
    origin = { x = 0.0, y = 0.0, z = 7.0 },
  }
  changers[i] = setmetatable({ recipe = recipes[(i - 1) % #recipes + 1], at = i - 1, stride = 3 }, Changer)
end

for _ = 1, TICKS do
  for i = 1, N do changers[i]:tick() end
end

local h, floor = 0, math.floor
for _, p in ipairs(props) do
  h = mix(mix(mix(h, p.visits), p.score), p.effects)
  h = mix(mix(h, floor(p.health * 1024)), #p.message)
  h = mix(mix(mix(h, floor(p.origin.x * 1024)), floor(-p.origin.y * 1024)), floor(p.origin.z))
end
print(string.format("checksum %d", h))
