-- Tickwire for LuaJIT. docs/love.md is its manual.

local ffi = require("ffi")
local folder = (...):gsub("%.init$", "")
---@module "tickwire.native"
local native = require(folder .. ".native")
---@module "tickwire.values"
local values = require(folder .. ".values")
local C, call, text = native.C, native.call, native.string

---Calls a function whose last parameter receives a value, and gives that.
---@param fn function
---@return any
local function give(fn, ...)
    local args, given = { ... }, ffi.new("TickwireValue") --[[@as tickwire.Native]]
    args[#args + 1] = given
    local is_done, problem = pcall(call, fn, unpack(args))
    local value = values.decode(given)
    C.tickwire_value_free(given)
    if not is_done then error(problem, 0) end
    return value
end

---The same for a number or a bool.
---@param ctype string
---@param fn function
---@return any
local function scalar(ctype, fn, ...)
    local args, given = { ... }, ffi.new(ctype)
    args[#args + 1] = given
    call(fn, unpack(args))
    return given[0]
end

---@class tickwire.Fire
---@field [1] tickwire.Entity|string The target.
---@field [2] string The input. Its arguments follow.
---@field by tickwire.Entity?
---@field n integer? Its length, if the last argument is nil.

-- The garbage collector must leave alone what a call's arguments point to, until that returns.
local in_use = {} -- luacheck: ignore 241

---@param body fun(kept: table)
local function keeping(body)
    local kept = {}
    in_use[kept] = true
    local is_done, problem = pcall(body, kept)
    in_use[kept] = nil
    if not is_done then error(problem, 0) end
end

---@param fn function
---@param handle ffi.cdata*
---@param fire tickwire.Fire
local function send(fn, handle, fire)
    keeping(function(kept)
        local count = math.max((fire.n or table.maxn(fire)) - 2, 0)
        local args = values.encode_all({ n = count, unpack(fire, 3, count + 2) }, kept)
        call(fn, handle, values.encode(fire[1], kept), text(fire[2]), args, count, values.encode(fire.by, kept))
    end)
end

-- LuaJIT has room for few C callbacks, so there are two, and their `data` is a number in this table.
-- Whatever can call one holds it.
local callbacks, last_callback = setmetatable({}, { __mode = "v" }), 0

---@param fn function
---@param holder table
---@return ffi.cdata* data
local function register(fn, holder)
    last_callback = last_callback + 1
    callbacks[last_callback], holder[#holder + 1] = fn, fn
    return ffi.cast("void *", last_callback)
end

---@param data ffi.cdata*
---@return function
local function registered(data)
    return callbacks[tonumber(ffi.cast("size_t", data))]
end

---@class tickwire.Call
---@field handle ffi.cdata*
local Call = {}
Call.__index = Call

---Sends a fire as soon as the running tick or fire is over.
---@param fire tickwire.Fire
function Call:queue(fire) send(C.tickwire_call_queue, self.handle, fire) end

local call_function = ffi.cast("TickwireFunction", function(data, handle, args, count)
    local is_done, problem = pcall(keeping, function(kept)
        local decoded = values.decode_all(args, count)
        local result = registered(data)(setmetatable({ handle = handle }, Call), unpack(decoded, 1, values.integer(count)))
        call(C.tickwire_call_return, handle, values.encode(result, kept))
    end)
    if not is_done then C.tickwire_call_fail(handle, tostring(problem)) end
end)

local call_listener = ffi.cast("TickwireListener", function(data, event)
    local is_done, problem = pcall(function() registered(data)(values.decode(event)) end)
    if not is_done then native.postponed = native.postponed or { problem } end
end)

---@class tickwire.Options
---@field flags table<string, any>?
---@field seed integer?
---@field tickrate integer?
---@field game string?
---@field mode string?
---@field fgd string[]?
---@field roots string[]?
---@field limits table<string, integer>?

---@type table<string, fun(handle: ffi.cdata*, value: any)>
local SETTERS = {
    seed = function(handle, seed) call(C.tickwire_options_seed, handle, seed) end,
    tickrate = function(handle, tickrate) call(C.tickwire_options_tickrate, handle, tickrate) end,
    game = function(handle, game) call(C.tickwire_options_game, handle, text(game)) end,
    mode = function(handle, mode) call(C.tickwire_options_mode, handle, text(mode)) end,
    flags = function(handle, flags)
        for name, value in pairs(flags) do call(C.tickwire_options_flag, handle, text(name), text(tostring(value))) end
    end,
    limits = function(handle, limits)
        for name, value in pairs(limits) do call(C.tickwire_options_limit, handle, text(name), value) end
    end,
    fgd = function(handle, paths)
        for _, path in ipairs(paths) do call(C.tickwire_options_fgd, handle, text(path)) end
    end,
    roots = function(handle, paths)
        for _, path in ipairs(paths) do call(C.tickwire_options_root, handle, text(path)) end
    end,
}

---@class tickwire.Level
---@field handle ffi.cdata*
local Level = {}
Level.__index = Level

---@param options tickwire.Options?
---@param compile fun(options: ffi.cdata*, level: ffi.cdata*)
---@return tickwire.Level
local function new_level(options, compile)
    local settings, level = native.handle(), native.handle()
    call(C.tickwire_options_new, settings)
    for name, value in pairs(options or {}) do
        (SETTERS[name] or error(("there is no option `%s`"):format(name), 0))(settings[0], value)
    end
    compile(settings[0], level)
    native.free(settings)
    return setmetatable({ handle = level }, Level)
end

---@param source string
---@param options tickwire.Options?
---@return tickwire.Level
function Level.from_text(source, options)
    return new_level(options, function(settings, level)
        call(C.tickwire_level_from_text, text(source), settings, level)
    end)
end

---@param path string
---@param options tickwire.Options?
---@param read (fun(path: string): string?)? It takes the place of the disk, and gives nil for no file.
---@return tickwire.Level
function Level.load(path, options, read)
    return new_level(options, function(settings, level)
        keeping(function(kept)
            local files, reader = native.handle(), register(function(_, name) return read and read(name) end, kept)
            call(C.tickwire_files_new, call_function, nil, reader, files)
            call(C.tickwire_level_load, text(path), settings, read and files[0] or C.TICKWIRE_DISK, level)
            native.free(files)
        end)
    end)
end

---@return integer
function Level:tickrate() return (scalar("uint32_t[1]", C.tickwire_level_tickrate, self.handle[0])) end

---@return table[]
function Level:warnings() return (give(C.tickwire_level_warnings, self.handle[0])) end

---@return string[]
function Level:levels() return (give(C.tickwire_level_levels, self.handle[0])) end

function Level:free() native.free(self.handle) end

---@class tickwire.Host
---@field functions table<string, fun(call: tickwire.Call, ...): any>? By their signatures.
---@field on_event fun(event: table)?
---@field tracing boolean?
---@field recording boolean?

---@class tickwire.Simulation
---@field handle ffi.cdata*
---@field callbacks function[]
---@field keys table<string, ffi.cdata*>
local Simulation = {}
Simulation.__index = Simulation

local WORLD = values.entity(C.TICKWIRE_WORLD, "world")

---@param if_changed "refuse"|"drop"|nil
---@return integer
local function choice(if_changed)
    local choices = { refuse = C.TICKWIRE_REFUSE, drop = C.TICKWIRE_DROP }
    return choices[if_changed or "refuse"] or error('if_changed must be "refuse" or "drop"', 0)
end

---@param host tickwire.Host?
---@param begin fun(host: ffi.cdata*, simulation: ffi.cdata*): any
---@return tickwire.Simulation, any
local function new_simulation(host, begin)
    host = host or {}
    local self = setmetatable({ handle = native.handle(), callbacks = {}, keys = {} }, Simulation)
    local handle = native.handle()
    call(C.tickwire_host_new, handle)
    for signature, fn in pairs(host.functions or {}) do
        call(C.tickwire_host_function, handle[0], text(signature), call_function, register(fn, self.callbacks))
    end
    if host.on_event then
        call(C.tickwire_host_on_event, handle[0], call_listener, register(host.on_event, self.callbacks))
    end
    if host.tracing then call(C.tickwire_host_tracing, handle[0]) end
    if host.recording then call(C.tickwire_host_recording, handle[0]) end
    local result = begin(handle[0], self.handle)
    native.free(handle)
    return self, result
end

---@param level tickwire.Level
---@param host tickwire.Host?
---@return tickwire.Simulation
function Simulation.start(level, host)
    return (new_simulation(host, function(handle, simulation)
        call(C.tickwire_start, level.handle[0], handle, simulation)
    end))
end

---@param level tickwire.Level
---@param host tickwire.Host?
---@param save string
---@param if_changed "refuse"|"drop"|nil
---@return tickwire.Simulation, string[] notes
function Simulation.resume(level, host, save, if_changed)
    return new_simulation(host, function(handle, simulation)
        return give(C.tickwire_resume, level.handle[0], handle, save, #save, choice(if_changed), simulation)
    end)
end

function Simulation:tick() call(C.tickwire_tick, self.handle[0]) end

---@return integer
function Simulation:now() return values.integer(scalar("int64_t[1]", C.tickwire_now, self.handle[0])) end

---@return boolean
function Simulation:is_idle() return (scalar("bool[1]", C.tickwire_is_idle, self.handle[0])) end

---@param fire tickwire.Fire
function Simulation:fire(fire) send(C.tickwire_fire, self.handle[0], fire) end

---@param entity tickwire.Entity
---@param action string
---@return boolean is_allowed
function Simulation:perform(entity, action, ...)
    local list, is_allowed = { n = select("#", ...), ... }, false
    keeping(function(kept)
        local args, count = values.encode_all(list, kept)
        is_allowed = scalar("bool[1]", C.tickwire_perform, self.handle[0], entity.id, text(action), args, count)
    end)
    return is_allowed
end

---@return tickwire.Entity
function Simulation.world() return WORLD end

---@param name string
---@return tickwire.Entity
function Simulation:entity(name)
    local id = scalar("uint32_t[1]", C.tickwire_entity, self.handle[0], text(name))
    return (give(C.tickwire_by_id, self.handle[0], id))
end

---@param pattern string
---@return tickwire.Entity[]
function Simulation:find(pattern) return (give(C.tickwire_find, self.handle[0], text(pattern))) end

---@return tickwire.Entity[]
function Simulation:entities() return (give(C.tickwire_entities, self.handle[0])) end

---@param entity tickwire.Entity
---@return string
function Simulation:state(entity) return (give(C.tickwire_state, self.handle[0], entity.id)) end

---@param self tickwire.Simulation
---@param name string
---@return ffi.cdata*
local function key(self, name)
    self.keys[name] = self.keys[name] or scalar("uint64_t[1]", C.tickwire_key, self.handle[0], text(name))
    return self.keys[name]
end

---@param entity tickwire.Entity
---@param name string
---@return any
function Simulation:get(entity, name) return (give(C.tickwire_get_key, self.handle[0], entity.id, key(self, name))) end

---@param entity tickwire.Entity
---@param name string
---@param value any
function Simulation:set(entity, name, value)
    keeping(function(kept)
        call(C.tickwire_set_key, self.handle[0], entity.id, key(self, name), values.encode(value, kept))
    end)
end

---@param name string
---@return any
function Simulation:flag(name) return self:get(WORLD, name) end

---@param name string
---@param value any
function Simulation:set_flag(name, value) self:set(WORLD, name, value) end

---@param is_on boolean
function Simulation:set_tracing(is_on) call(C.tickwire_set_tracing, self.handle[0], is_on) end

---@return string?
function Simulation:current_level() return (give(C.tickwire_current_level, self.handle[0])) end

---@param level string
function Simulation:leave(level) call(C.tickwire_leave, self.handle[0], text(level)) end

---@return ffi.cdata*
function Simulation:snapshot()
    local snapshot = native.handle()
    call(C.tickwire_snapshot, self.handle[0], snapshot)
    return snapshot
end

---@param snapshot ffi.cdata*
function Simulation:restore(snapshot) call(C.tickwire_restore, self.handle[0], snapshot[0]) end

---@return string
function Simulation:save() return (give(C.tickwire_save, self.handle[0])) end

---@param save string
---@param if_changed "refuse"|"drop"|nil
---@return string[] notes
function Simulation:load(save, if_changed)
    return (give(C.tickwire_load, self.handle[0], save, #save, choice(if_changed)))
end

---@param edited tickwire.Level
---@param if_changed "refuse"|"drop"|nil
---@return string[] notes
function Simulation:reload(edited, if_changed)
    return (give(C.tickwire_reload, self.handle[0], edited.handle[0], choice(if_changed)))
end

function Simulation:record() call(C.tickwire_record, self.handle[0]) end

---@param path string
function Simulation:record_to(path) call(C.tickwire_record_to, self.handle[0], text(path)) end

---@return string
function Simulation:recording() return (give(C.tickwire_recording, self.handle[0])) end

function Simulation:stop_recording() call(C.tickwire_stop_recording, self.handle[0]) end

function Simulation:listen() call(C.tickwire_listen, self.handle[0]) end

---@return boolean
function Simulation:is_held() return (scalar("bool[1]", C.tickwire_is_held, self.handle[0])) end

function Simulation:serve() call(C.tickwire_serve, self.handle[0]) end

function Simulation:free() native.free(self.handle) end

return { Level = Level, Simulation = Simulation, struct = values.struct, map = values.map }
