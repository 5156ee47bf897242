-- Runs a level in LÖVE: at its own tickrate, with a physics body for each shape, and reloaded when
-- one of its files is saved.

local tickwire = require((...):gsub("%.runner$", ""))

local SECONDS_BETWEEN_LOOKS = 0.25
-- After a stall, the level slows down and does not race to catch up.
local LONGEST_FRAME = 0.25
local MOST_FAULTS = 5

---@class Settings: Host
---@field options Options?
---@field listen boolean? Whether `tickwire attach` is let in.
---@field is_dynamic (fun(entity: Entity, simulation: Simulation): boolean)? Whether physics moves its body.

---@class Placed
---@field entity Entity
---@field body love.Body
---@field shape love.Shape
---@field fixture love.Fixture
---@field origin table The entity's, when it was last in step.
---@field x number The body's.
---@field y number

---@class Runner
---@field simulation Simulation? It is nil until the level first compiles.
---@field physics love.World
---@field bodies Placed[] In order of creation.
---@field problem string? Why the level's files do not compile, or a save did not load.
---@field faults string[]
local Runner = {}
Runner.__index = Runner

---@param path string In `love.filesystem`.
---@param settings Settings?
---@return Runner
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
---@param callback fun(entity: Entity, ...)
function Runner:on(output, callback)
    table.insert(self.reactions, { output = output, callback = callback })
end

---@param entity Entity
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
---@return boolean
function Runner:replace(change)
    local faults = self.faults
    self.faults = {}
    local is_done, problem = pcall(change)
    self.problem = not is_done and tostring(problem) or nil
    if is_done then
        for _, placed in ipairs(self.bodies) do placed.is_stale = true end
        self:follow_entities()
    else
        self.faults = faults
    end
    return is_done
end

---Compiles the level again, and goes on in it.
---@return boolean
function Runner:reload()
    self.files = {}
    return self:replace(function()
        local level = tickwire.Level.load(self.path, self.settings.options, function(path)
            self.files[path] = love.filesystem.read(path) or false
            return self.files[path] or nil
        end)
        if self.simulation then
            self.simulation:reload(level, "drop")
        else
            local function on_event(event) self:hear(event) end
            local settings = self.settings
            local host = { functions = settings.functions, recording = settings.recording, on_event = on_event, tracing = true }
            self.simulation = tickwire.Simulation.start(level, host)
            if settings.listen then self.simulation:listen() end
        end
        self.period = 1 / level:tickrate()
        level:free()
    end)
end

---@param name string In LÖVE's folder for saves.
function Runner:save(name)
    assert(love.filesystem.write(name, self.simulation:save()))
end

---@param name string
---@return boolean
function Runner:load(name)
    return self:replace(function()
        self.simulation:load(love.filesystem.read(name) or error("there is no save " .. name, 0), "drop")
    end)
end

---@private
---@param entity Entity
---@return Placed?
function Runner:place(entity)
    local outline = self.simulation:get(entity, "shape")
    if not outline then return nil end
    local mins, maxs, shape = outline.mins, outline.maxs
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
    local simulation, bodies, by_id = self.simulation, {}, {}
    for _, entity in ipairs(simulation:entities()) do
        local placed = self.by_id[entity.id]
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
