-- Takes the place of main.lua in a copy of the game, and plays that by its keys.
-- Its arguments are the folder tests/bindings, and one for screenshots.

local game = require("game")
local keypressed, keyreleased, update, draw, load = love.keypressed, love.keyreleased, love.update, love.draw, love.load

---@param count integer
local function frames(count)
    for _ = 1, count do update(1 / 60) end
end

---@param key string
local function tap(key)
    keypressed(key)
    keyreleased(key)
    frames(1)
end

---@param name string
---@param key string
---@return any
local function get(name, key)
    return game.runner.simulation:get(game.runner.simulation:entity(name), key)
end

---@param key string
---@param is_done fun(): boolean
local function hold(key, is_done)
    keypressed(key)
    for _ = 1, 600 do
        if is_done() then return keyreleased(key) end
        frames(1)
    end
    error(("holding %s got nowhere: %s"):format(key, game.runner.problem or game.message))
end

---@param axis "x"|"y"
---@param to number
local function walk(axis, to)
    local sign = to > get("player", "origin")[axis] and 1 or -1
    local key = axis == "x" and (sign > 0 and "right" or "left") or (sign > 0 and "down" or "up")
    hold(key, function() return (to - get("player", "origin")[axis]) * sign <= 0 end)
end

---@param to number
local function pass_guard(to)
    local simulation = game.runner.simulation
    hold("space", function()
        return get("guard", "origin").y == 340 and simulation:state(simulation:entity("guard")) == "Down"
    end)
    walk("x", to)
end

---@param path string
---@return love.ImageData
local function screenshot(path)
    local canvas = love.graphics.newCanvas()
    canvas:renderTo(draw)
    local image, file = canvas:newImageData(), assert(io.open(path, "wb"))
    file:write(image:encode("png"):getString())
    file:close()
    return image
end

---@param source string
local function edit(source)
    local file = assert(io.open(love.filesystem.getSource() .. "/heist.wire", "wb"))
    file:write(source)
    file:close()
    frames(20)
end

---@param pictures string
local function play(pictures)
    load()
    local runner = game.runner
    local simulation = assert(runner.simulation, runner.problem)

    tap("f9")
    assert(game.message:find("there is no save") and not runner.problem, "a missing save stays on the screen")

    keypressed("right")
    frames(150)
    keyreleased("right")
    assert(get("player", "origin").x < 394 - 13, "the shut gate lets the player through")

    walk("x", 90)
    walk("y", 440)
    hold("right", function() return get("crate", "origin").x >= 275 end)
    walk("y", 300)
    assert(simulation:state(simulation:entity("gate")) == "Raised", "the crate does not hold the gate open")
    walk("x", 470)
    tap("f5")

    walk("x", 560)
    hold("space", function() return game.flash > 0 end)
    assert(runner:body(simulation:entity("player")):getX() == 90, "the body has not followed its entity")
    tap("f9")
    assert(math.abs(runner:body(simulation:entity("player")):getX() - 470) < 5, "the save has not moved the body")

    local bodies = runner.physics:getBodyCount()
    pass_guard(700)
    assert(simulation:flag("gems") == 1 and runner.physics:getBodyCount() == bodies - 1, "the gem is still there")
    local at = get("player", "origin")
    assert(screenshot(pictures .. "/playing.png"):getPixel(at.x, at.y) > 0.9, "the player is not drawn")

    local source = love.filesystem.read("heist.wire")
    edit((source:gsub("fire gate.Open", "fire gate.Opne")))
    assert(runner.problem:find("heist.wire:%d+:%d+: .*Opne"), runner.problem)
    local red, green = screenshot(pictures .. "/error.png"):getPixel(2, 2)
    assert(red > 4 * green, "the error is not on the screen")
    edit((source:gsub("speed: float = 200", "speed: float = 240")))
    assert(not runner.problem and get("player", "speed") == 240 and simulation:flag("gems") == 1, runner.problem)

    walk("y", 130)
    walk("y", 470)
    walk("y", 300)
    pass_guard(90)
    walk("y", 115)
    assert(game.message:find("You got away in %d"), game.message)

    tap("r")
    assert(simulation:flag("gems") == 0 and runner.physics:getBodyCount() == bodies, "the level has not started again")
    assert(runner:body(simulation:entity("crate")):getX() == 170, "the crate is not back")
    assert(#runner.faults == 0, runner.faults[1])
    assert(love.filesystem.read("heist.replay"):find("StartAgain"), "the recording is not in its file")
end

function love.run()
    local is_done, problem = xpcall(function()
        local folder, pictures = arg[2], arg[3]
        require("tests.module")(folder)
        play(pictures)
        require("manual")
        love.load()
        for _ = 1, 60 do love.update(1 / 60) end
        love.draw()
    end, debug.traceback)
    print(is_done and "LÖVE passed" or problem)
    return function() return is_done and 0 or 1 end
end
