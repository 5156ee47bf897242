-- The C library, and the one way to call it.

local ffi = require("ffi")
ffi.cdef(require((...):gsub("native$", "declarations")))

---@return ffi.namespace*
local function open_library()
    local names = { Windows = "tickwire_c.dll", OSX = "libtickwire_c.dylib" }
    local name = names[ffi.os] or "libtickwire_c.so"
    local paths = { os.getenv("TICKWIRE_LIBRARY") }
    if love and not paths[1] then
        paths = { love.filesystem.getSource() .. "/" .. name, love.filesystem.getSourceBaseDirectory() .. "/" .. name, name }
    end
    local found, library
    for _, path in ipairs(paths[1] and paths or { name }) do
        found, library = pcall(ffi.load, path)
        if found then return library end
    end
    error(("cannot load %s: put it beside the game, or name it in TICKWIRE_LIBRARY\n%s"):format(name, library), 0)
end

---@type table<string, any> Functions and constants.
local C = open_library() --[[@as any]]
local native = { C = C }

-- What a listener has raised, in a table. It must not unwind through the library.
native.postponed = nil

---Calls a function that gives a status, and raises its error.
---@param fn function
function native.call(fn, ...)
    local outer = native.postponed
    native.postponed = nil
    local status = fn(...)
    local postponed = native.postponed
    native.postponed = outer
    if postponed then error(postponed[1], 0) end
    if status ~= C.TICKWIRE_OK then error(ffi.string(C.tickwire_error()), 0) end
end

-- LuaJIT aborts if a C function that compiled code has called then calls back.
jit.off(native.call)

---@param handle ffi.cdata*
local function free(handle)
    C.tickwire_free(handle[0])
end

---Room for a handle, which the garbage collector will free.
---@return ffi.cdata*
function native.handle()
    return ffi.gc(ffi.new("uint64_t[1]"), free)
end

---@param handle ffi.cdata*
function native.free(handle)
    native.call(C.tickwire_free, handle[0])
    handle[0] = 0
end

---C would take a zero byte for the end.
---@param text string
---@return string
function native.string(text)
    if type(text) ~= "string" or text:find("\0", 1, true) then
        error(("expected a string without a zero byte, but got a %s"):format(type(text)), 0)
    end
    return text
end

return native
