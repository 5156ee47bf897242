-- Runs a level in LÖVE: at its own tickrate, with a physics body for each shape, and reloaded when
-- one of its files is saved.

---@module "tickwire"
local tickwire = require((...):gsub("%.runner$", ""))

local SECONDS_BETWEEN_LOOKS = 0.25
-- After a stall, the level slows down and does not race to catch up.
local LONGEST_FRAME = 0.25
local MOST_FAULTS = 5

---@class tickwire.Settings: tickwire.Host
---@field options tickwire.Options?
---@field listen boolean? Whether `tickwire attach` is let in.
---@field record_to string? A file in LÖVE's folder for saves, which is given the recording as it grows.
---@field is_dynamic (fun(entity: tickwire.Entity, simulation: tickwire.Simulation): boolean)? Whether physics moves its body.

---@class tickwire.Placed
---@field entity tickwire.Entity
---@field body love.Body
---@field shape love.CircleShape|love.PolygonShape
---@field fixture love.Fixture
---@field origin table The entity's, when it was last in step.
---@field x number The body's.
---@field y number
---@field is_stale boolean? Whether it is to be made anew.

---@class tickwire.Runner
---@field simulation tickwire.Simulation? It is nil until the level first compiles.
---@field physics love.World
---@field bodies tickwire.Placed[] In order of creation.
---@field problem string? Why the level's files do not compile.
---@field faults string[]
---@field private path string
---@field private settings tickwire.Settings
---@field private files table<string, string|false> What each held when it was last compiled.
---@field private by_id table<integer, tickwire.Placed>
---@field private reactions { output: string, callback: function }[]
---@field private outputs table[] Those that have yet to be reacted to.
---@field private period number The seconds of a tick.
---@field private owed number The seconds that have yet to be run.
---@field private unwatched number The seconds since it looked at the files.
local Runner = {}
Runner.__index = Runner

---@param path string In `love.filesystem`.
---@param settings tickwire.Settings?
---@return tickwire.Runner
function Runner.new(path, settings)
    local self = setmetatable({
        path = path,
        settings = settings or {},
        physics = love.physics.newWorld(0, 0, false),
        bodies = {},
        by_id = {},
        faults = {},
        reactions = {},
        outputs = {},
        owed = 0,
        unwatched = 0,
    }, Runner)
    self:reload()
    return self
end

---Calls `callback(entity, ...)` after each tick in which an entity has emitted this output.
---@param output string Such as `OnOpened`, or `gate.OnOpened` for one name.
---@param callback fun(entity: tickwire.Entity, ...)
function Runner:on(output, callback)
    table.insert(self.reactions, { output = output, callback = callback })
end

---@param entity tickwire.Entity
---@return love.Body?
function Runner:body(entity)
    return self.by_id[entity.id] and self.by_id[entity.id].body
end

---@private
---@param event table
function Runner:hear(event)
    if event.kind == "emit" then
        table.insert(self.outputs, event)
    elseif event.kind == "set" and event.key == "shape" and self.by_id[event.entity.id] then
        self.by_id[event.entity.id].is_stale = true
    elseif event.kind == "fault" then
        local at = event.location
        table.insert(self.faults, at and ("%s:%d: %s"):format(at.file, at.line, event.text) or event.text)
        if #self.faults > MOST_FAULTS then table.remove(self.faults, 1) end
    end
    if self.settings.on_event then self.settings.on_event(event) end
end

---Runs something that replaces the level's state. If that fails, the level goes on as it was.
---@private
---@param change function
---@return string? problem
function Runner:replace(change)
    local faults = self.faults
    self.faults = {}
    local is_done, problem = pcall(change)
    if not is_done then
        self.faults = faults
        return tostring(problem)
    end
    for _, placed in ipairs(self.bodies) do placed.is_stale = true end
    self:follow_entities()
end

---@private
---@param level tickwire.Level
---@return tickwire.Simulation
function Runner:start(level)
    local settings = self.settings
    local simulation = tickwire.Simulation.start(level, {
        functions = settings.functions,
        recording = settings.recording or settings.record_to ~= nil,
        on_event = function(event) self:hear(event) end,
        tracing = true,
    })
    if settings.listen then simulation:listen() end
    if settings.record_to then
        -- LÖVE makes that folder only once it is written to.
        love.filesystem.createDirectory("")
        simulation:record_to(love.filesystem.getSaveDirectory() .. "/" .. settings.record_to)
    end
    return simulation
end

---Compiles the level again, and goes on in it.
---@return boolean
function Runner:reload()
    self.files = {}
    self.problem = self:replace(function()
        local level = tickwire.Level.load(self.path, self.settings.options, function(path)
            self.files[path] = love.filesystem.read(path) or false
            return self.files[path] or nil
        end)
        if self.simulation then
            self.simulation:reload(level, "drop")
        else
            self.simulation = self:start(level)
        end
        self.period = 1 / level:tickrate()
        level:free()
    end)
    return not self.problem
end

---@param name string In LÖVE's folder for saves.
function Runner:save(name)
    assert(love.filesystem.write(name, self.simulation:save()))
end

---@param name string
---@return boolean is_loaded, string? problem
function Runner:load(name)
    local problem = self:replace(function()
        self.simulation:load(love.filesystem.read(name) or error("there is no save " .. name, 0), "drop")
    end)
    return not problem, problem
end

---@private
---@param entity tickwire.Entity
---@return tickwire.Placed?
function Runner:place(entity)
    local outline = self.simulation:get(entity, "shape")
    if not outline then return nil end
    local mins, maxs = outline.mins, outline.maxs
    local shape
    if mins then
        -- Box2D aborts at a box without an area.
        local width, height = math.max(maxs.x - mins.x, 1), math.max(maxs.y - mins.y, 1)
        shape = love.physics.newRectangleShape((mins.x + maxs.x) / 2, (mins.y + maxs.y) / 2, width, height)
    else
        shape = love.physics.newCircleShape(outline.radius)
    end
    local is_dynamic = self.settings.is_dynamic and self.settings.is_dynamic(entity, self.simulation)
    local body = love.physics.newBody(self.physics, 0, 0, is_dynamic and "dynamic" or "kinematic")
    body:setFixedRotation(true)
    return { entity = entity, body = body, shape = shape, fixture = love.physics.newFixture(body, shape), origin = {} }
end

---Makes and destroys bodies, and moves those whose entities the level has moved.
---@private
function Runner:follow_entities()
    local simulation, bodies, by_id = assert(self.simulation), {}, {}
    for _, entity in ipairs(simulation:entities()) do
        local placed = self.by_id[entity.id] ---@type tickwire.Placed?
        -- Ids start again when a level is entered.
        if not placed or placed.is_stale or placed.entity.label ~= entity.label then placed = self:place(entity) end
        if placed then
            local origin = simulation:get(entity, "origin")
            if origin.x ~= placed.origin.x or origin.y ~= placed.origin.y then
                placed.body:setPosition(origin.x, origin.y)
                placed.x, placed.y = placed.body:getPosition()
            end
            placed.origin = origin
            placed.fixture:setSensor(not simulation:get(entity, "solid"))
            bodies[#bodies + 1], by_id[entity.id] = placed, placed
        end
    end
    for id, placed in pairs(self.by_id) do
        if by_id[id] ~= placed then placed.body:destroy() end
    end
    self.bodies, self.by_id = bodies, by_id
end

---Moves the entities whose bodies physics or the game has moved.
---@private
function Runner:follow_bodies()
    for _, placed in ipairs(self.bodies) do
        local x, y = placed.body:getPosition()
        if x ~= placed.x or y ~= placed.y then
            placed.origin, placed.x, placed.y = { x = x, y = y, z = placed.origin.z }, x, y
            -- A `when` that an earlier move woke may have removed it.
            local is_set, problem = pcall(self.simulation.set, self.simulation, placed.entity, "origin", placed.origin)
            if not is_set and pcall(self.simulation.state, self.simulation, placed.entity) then error(problem, 0) end
        end
    end
end

---@private
function Runner:react()
    local outputs = self.outputs
    self.outputs = {}
    for _, event in ipairs(outputs) do
        for _, reaction in ipairs(self.reactions) do
            if reaction.output == event.output or reaction.output == event.entity.label .. "." .. event.output then
                reaction.callback(event.entity, unpack(event.args, 1, event.args.n or #event.args))
            end
        end
    end
end

---@private
---@return boolean
function Runner:is_edited()
    for path, bytes in pairs(self.files) do
        if (love.filesystem.read(path) or false) ~= bytes then return true end
    end
    return false
end

---Call it from `love.update`.
---@param seconds number
function Runner:update(seconds)
    self.unwatched = self.unwatched + seconds
    if self.unwatched >= SECONDS_BETWEEN_LOOKS then
        self.unwatched = 0
        if self:is_edited() then self:reload() end
    end
    if not self.simulation then return end
    self.owed = self.owed + math.min(seconds, math.max(LONGEST_FRAME, self.period))
    local has_ticked = self.owed >= self.period
    while self.owed >= self.period do
        self.owed = self.owed - self.period
        if not self.simulation:is_held() then self.physics:update(self.period) end
        self:follow_bodies()
        self.simulation:tick()
        self:react()
        self:follow_entities()
    end
    -- The game may have acted on the level since the last tick.
    if not has_ticked then self:follow_entities() end
end

---Call it at the end of `love.draw`. It shows the level's errors and its latest faults, if any.
function Runner:draw_errors()
    local text = self.problem or table.concat(self.faults, "\n")
    if text == "" then return end
    local graphics, margin = love.graphics, 12
    graphics.push("all")
    graphics.origin()
    local width, font = graphics.getWidth(), graphics.getFont()
    local _, lines = font:getWrap(text, width - 2 * margin)
    graphics.setColor(0.45, 0.05, 0.08, 0.94)
    graphics.rectangle("fill", 0, 0, width, #lines * font:getHeight() + 2 * margin)
    graphics.setColor(1, 1, 1)
    graphics.printf(text, margin, margin, width - 2 * margin)
    graphics.pop()
end

return Runner
