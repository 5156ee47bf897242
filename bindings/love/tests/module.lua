-- Tests the module, and plays the inputs that tests/bindings/README.md describes.

local tickwire = require("tickwire")
local Level, Simulation = tickwire.Level, tickwire.Simulation

---@param path string
---@return string
local function read(path)
    local file = assert(io.open(path, "rb"))
    local bytes = file:read("*a")
    file:close()
    return bytes
end

---@param part string
---@param fn function
local function fails_with(part, fn, ...)
    local is_done, problem = pcall(fn, ...)
    assert(not is_done and problem:find(part, 1, true), ("expected `%s`, but got `%s`"):format(part, tostring(problem)))
end

---@param folder string
local function play(folder)
    local trace, save = {}, read(folder .. "/expected.save")
    local function host()
        return {
            functions = {
                ["divide(a: float, n: int) -> float"] = function(_, a, n) return a / n end,
                ["echo(text: string) -> string"] = function(_, text) return text end,
                ["knock(who: Entity)"] = function(call, who) call:queue({ who, "Ring", 7, by = who }) end,
                ["refuse()"] = function() error("no luck", 0) end,
            },
            on_event = function(event) trace[#trace + 1] = ("%d %d %s\n"):format(event.tick, event.depth, event.text) end,
            tracing = true,
        }
    end
    local level = Level.load(folder .. "/level.wire", { seed = 7 })
    local it = Simulation.start(level, host())
    local inputs = {
        tick = function(count) for _ = 1, count do it:tick() end end,
        move = function(who, x, y, z) it:set(it:entity(who), "origin", { x = x, y = y, z = z }) end,
        flag = function(name, number) it:set_flag(name, number) end,
        copy = function(from, key, to) it:set(it:entity(to), key, it:get(it:entity(from), key)) end,
        fire = function(target, input, ...) it:fire({ target, input, ... }) end,
        perform = function(action, number)
            local is_allowed = it:perform(it:world(), action, number)
            trace[#trace + 1] = is_allowed and "allowed\n" or "refused\n"
        end,
        save = function() assert(it:save() == save, "the save differs") end,
        resume = function() it = Simulation.resume(level, host(), save) end,
    }
    for line in io.lines(folder .. "/inputs.txt") do
        local words = {}
        for word in line:gmatch("%S+") do words[#words + 1] = tonumber(word) or word end
        collectgarbage()
        inputs[words[1]](unpack(words, 2))
    end
    assert(table.concat(trace) == read(folder .. "/expected.trace"), "the trace differs:\n" .. table.concat(trace))
end

local SOURCE = [[
host fn poke()
struct Loot { what: string, worth: float }
flag n: int = 0
flag loot: Loot
flag prices: map<string, int>
flag holes: list<int?>
OnTick { n += 1; poke() }
action Say { print "{loot} {prices} {holes}" }
]]

local function errors_and_callbacks()
    fails_with("level.wire:1:14: there is no class `Dor`", Level.from_text, "entity gate: Dor { }")
    fails_with("there is no option `sead`", Level.from_text, "", { sead = 1 })
    fails_with("no such file", Level.load, "no.wire", nil, function() end)
    local level, heard, poke = Level.from_text(SOURCE, { flags = { n = 5 }, limits = { entities = 9 } }), {}, nil
    fails_with("does not supply", Simulation.start, level)
    local it = Simulation.start(level, {
        functions = { ["poke()"] = function() return poke and poke() end },
        on_event = function(event)
            heard[#heard + 1] = event.message
            assert(event.kind ~= "print" or #heard < 3, "heard enough")
        end,
    })
    -- Enough for LuaJIT to compile the loop.
    for _ = 1, 500 do it:tick() end
    assert(it:flag("n") == 505 and it:now() == 500 and not it:is_idle())

    local before = it:snapshot()
    poke = function() it:tick() end
    it:tick()
    assert(heard[1]:find("inside one of its own callbacks"), heard[1])
    it:restore(before)
    assert(it:now() == 500)

    it:set_flag("loot", tickwire.struct("Loot", "what", "ring", "worth", 2))
    local prices = tickwire.map("rope", 3, "lamp", 4)
    prices.rope, prices.axe = nil, 9
    it:set_flag("prices", prices)
    it:set_flag("holes", { 1, nil, n = 2 })
    assert(it:flag("loot").worth == 2 and it:flag("holes").n == 2)
    it:perform(it:world(), "Say")
    assert(heard[2] == 'Loot { what = "ring", worth = 2 } ["lamp": 4, "axe": 9] [1, none]', heard[2])
    fails_with("heard enough", it.perform, it, it:world(), "Say")

    fails_with("is not a value of type `int`", it.set_flag, it, "n", 1.5)
    fails_with("no Wire value", it.set_flag, it, "loot", { what = "ring" })
    fails_with("not a Tickwire save", it.load, it, "rubbish")
    fails_with("nothing is being recorded", it.recording, it)
    it:listen()
    it:set_flag("n", 4711)
    it:serve()
    assert(it:recording():find("4711") and not it:is_held())
    it:free()
    fails_with("handle is null", it.tick, it)
end

return function(folder)
    play(folder)
    errors_and_callbacks()
end
