-- A small game. It reads the keyboard and draws; all its rules are in heist.wire.

local Runner = require("tickwire.runner")

local DIRECTIONS = { left = { -1, 0 }, right = { 1, 0 }, up = { 0, -1 }, down = { 0, 1 } }
local HELP = "Arrows: move     F5: save     F9: load     R: start again     Edit heist.wire as you play"

local game = { held = {}, message = "", flash = 0 }

function love.load()
    love.physics.setMeter(32)
    love.graphics.setFont(love.graphics.newFont(15))
    game.runner = Runner.new("heist.wire", {
        record_to = "heist.replay",
        is_dynamic = function(entity, simulation) return simulation:get(entity, "loose") end,
        functions = { ["say(text: string)"] = function(_, text) game.message = text end },
    })
    game.runner:on("OnCaught", function() game.flash = 0.5 end)
    game.runner:on("exit.OnEscaped", function(_, seconds) game.message = ("You got away in %.1f seconds!"):format(seconds) end)
end

---@param key string
function love.keypressed(key)
    local runner = game.runner
    game.held[key] = true
    if key == "escape" then
        love.event.quit()
    elseif runner.simulation and key == "f5" then
        runner:save("heist.save")
        game.message = "Saved."
    elseif runner.simulation and key == "f9" then
        local _, problem = runner:load("heist.save")
        game.message = problem or "Loaded."
    elseif runner.simulation and key == "r" then
        runner.simulation:perform(runner.simulation:world(), "StartAgain")
    end
end

---@param key string
function love.keyreleased(key)
    game.held[key] = nil
end

---@param seconds number
function love.update(seconds)
    local runner, x, y = game.runner, 0, 0
    for key, direction in pairs(DIRECTIONS) do
        if game.held[key] then x, y = x + direction[1], y + direction[2] end
    end
    for _, placed in ipairs(runner.bodies) do
        -- A crate stops when it is no longer pushed.
        placed.body:setLinearVelocity(0, 0)
    end
    for _, player in ipairs(runner.simulation and runner.simulation:find("player") or {}) do
        local body, speed = runner:body(player), runner.simulation:get(player, "speed") / math.max(1, math.sqrt(x * x + y * y))
        if body then body:setLinearVelocity(x * speed, y * speed) end
    end
    runner:update(seconds)
    game.flash = math.max(0, game.flash - seconds)
end

function love.draw()
    local graphics, runner = love.graphics, game.runner
    graphics.clear(0.09 + game.flash, 0.1, 0.14)
    for _, placed in ipairs(runner.bodies) do
        local colour = runner.simulation:get(placed.entity, "colour")
        graphics.setColor(colour.x, colour.y, colour.z)
        if placed.shape:getType() == "circle" then
            graphics.circle("fill", placed.x, placed.y, placed.shape:getRadius())
        else
            graphics.polygon("fill", placed.body:getWorldPoints(placed.shape:getPoints()))
        end
    end
    graphics.setColor(1, 1, 1)
    graphics.print(game.message, 20, 14)
    graphics.printf(runner.simulation and runner.simulation:flag("score") or "", 20, 14, 760, "right")
    graphics.setColor(0.6, 0.63, 0.7)
    graphics.printf(HELP, 20, 570, 760, "center")
    runner:draw_errors()
end

return game
