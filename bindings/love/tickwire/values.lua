-- Between Wire's values and Lua's. docs/love.md has the table.

local ffi = require("ffi")
---@module "tickwire.native"
local native = require((...):gsub("values$", "native"))
local C = native.C

local values = {}

---A `TickwireValue` of tickwire.h.
---@class tickwire.Native: ffi.cdata*
---@field kind integer
---@field integer ffi.cdata*|number
---@field x number
---@field y number
---@field z number
---@field text ffi.cdata*|string
---@field length integer
---@field items ffi.cdata*
---@field count integer

---@class tickwire.List: { [integer]: any }
---@field n integer? Its length, if it holds nil.

---@class tickwire.Entity
---@field id integer
---@field label string
local Entity = {
    __eq = function(a, b) return a.id == b.id end,
    __tostring = function(entity) return entity.label end,
}

-- A table has no order, so that of a struct or a map is kept beside it.
---@type table<table, { kind: integer, name: string?, keys: any[] }>
local layouts = setmetatable({}, { __mode = "k" })

local LARGEST_EXACT = 2 ^ 53
local NONE = {}

---@param number ffi.cdata*|number
---@return integer
function values.integer(number)
    return tonumber(number) --[[@as integer]]
end

---@param id integer
---@param label string
---@return tickwire.Entity
function values.entity(id, label)
    return setmetatable({ id = id, label = label }, Entity)
end

---@param kind integer
---@param name string?
---@param items tickwire.List Each key, and then its value.
---@return table
local function ordered(kind, name, items)
    local made, keys = {}, {}
    for i = 1, items.n or #items, 2 do
        keys[#keys + 1] = items[i]
        made[items[i]] = items[i + 1]
    end
    layouts[made] = { kind = kind, name = name, keys = keys }
    return made
end

---From each field's name and then its value, in the order declared.
---@param name string
---@return table
function values.struct(name, ...)
    return ordered(C.TICKWIRE_STRUCT, name, { n = select("#", ...), ... })
end

---From each key and then its value.
---@return table
function values.map(...)
    return ordered(C.TICKWIRE_MAP, nil, { n = select("#", ...), ... })
end

---@param items ffi.cdata*
---@param count integer
---@return tickwire.List
function values.decode_all(items, count)
    local list = {}
    for i = 1, values.integer(count) do
        list[i] = values.decode(items[i - 1])
        if list[i] == nil then list.n = values.integer(count) end
    end
    return list
end

---@param value tickwire.Native
---@return any
function values.decode(value)
    local kind = value.kind
    if kind == C.TICKWIRE_NONE then
        return nil
    elseif kind == C.TICKWIRE_BOOL then
        return value.integer ~= 0
    elseif kind == C.TICKWIRE_INT or kind == C.TICKWIRE_TIME or kind == C.TICKWIRE_BITS then
        local number = values.integer(value.integer)
        return math.abs(number) < LARGEST_EXACT and number or value.integer
    elseif kind == C.TICKWIRE_FLOAT then
        return value.x
    elseif kind == C.TICKWIRE_VEC3 then
        return { x = value.x, y = value.y, z = value.z }
    elseif kind == C.TICKWIRE_SPHERE then
        return { radius = value.x }
    end
    local text, items = ffi.string(value.text, value.length), values.decode_all(value.items, value.count)
    if kind == C.TICKWIRE_ENTITY then
        return values.entity(values.integer(value.integer), text)
    elseif kind == C.TICKWIRE_FLAG then
        return { flag = text }
    elseif kind == C.TICKWIRE_BOX then
        return { mins = items[1], maxs = items[2] }
    elseif kind == C.TICKWIRE_LIST then
        return items
    elseif kind == C.TICKWIRE_STRUCT or kind == C.TICKWIRE_MAP then
        return ordered(kind, text, items)
    elseif kind == C.TICKWIRE_ENUM then
        return tonumber(text:match("^%-?%d+$")) or text
    end
    return text
end

---The keys that a map had, in their order, and then those that it has gained, sorted.
---@param map table
---@param layout { kind: integer, keys: any[] }
---@return tickwire.List
local function pairs_in_order(map, layout)
    local items, is_old, gained = { n = 0 }, {}, {}
    local function add(key)
        items[items.n + 1], items[items.n + 2], items.n = key, map[key], items.n + 2
    end
    for _, key in ipairs(layout.keys) do
        is_old[key] = true
        if map[key] ~= nil or layout.kind == C.TICKWIRE_STRUCT then add(key) end
    end
    for key in pairs(map) do
        if not is_old[key] then gained[#gained + 1] = key end
    end
    table.sort(gained, function(a, b) return tostring(a) < tostring(b) end)
    for _, key in ipairs(gained) do add(key) end
    return items
end

local encode_into

---@param list tickwire.List
---@param kept table It is given all that the result points to, and must outlast that.
---@return ffi.cdata* items, integer count
function values.encode_all(list, kept)
    local count = list.n or #list
    local items = ffi.new("TickwireValue[?]", count)
    kept[#kept + 1] = items
    for i = 1, count do encode_into(items[i - 1], list[i], kept) end
    return items, count
end

---@param out tickwire.Native All zeros.
---@param value any
---@param kept table
function encode_into(out, value, kept)
    local kind, text, items = type(value), nil, nil
    if kind == "boolean" then
        out.kind, out.integer = C.TICKWIRE_BOOL, value and 1 or 0
    elseif kind == "number" then
        -- A level takes an int for a float, but no float for an int. Only a float can be -0.
        local is_whole = value % 1 == 0 and math.abs(value) <= LARGEST_EXACT and 1 / value ~= -math.huge
        out.kind, out.integer, out.x = is_whole and C.TICKWIRE_INT or C.TICKWIRE_FLOAT, is_whole and value or 0, value
    elseif kind == "cdata" then
        out.kind, out.integer = C.TICKWIRE_INT, value
    elseif kind == "string" then
        out.kind, text = C.TICKWIRE_TEXT, value
    elseif kind == "table" then
        local layout = layouts[value] or NONE
        if layout.kind then
            out.kind, text, items = layout.kind, layout.name, pairs_in_order(value, layout)
        elseif getmetatable(value) == Entity then
            out.kind, out.integer, text = C.TICKWIRE_ENTITY, value.id, value.label
        elseif value.x then
            out.kind, out.x, out.y, out.z = C.TICKWIRE_VEC3, value.x, value.y, value.z or 0
        elseif value.radius then
            out.kind, out.x = C.TICKWIRE_SPHERE, value.radius
        elseif value.mins then
            out.kind, items = C.TICKWIRE_BOX, { value.mins, value.maxs }
        elseif value.flag then
            out.kind, text = C.TICKWIRE_FLAG, value.flag
        elseif value.n or #value > 0 or next(value) == nil then
            out.kind, items = C.TICKWIRE_LIST, value
        else
            error("this table is no Wire value; make a struct or a map with tickwire.struct or tickwire.map", 0)
        end
    elseif kind ~= "nil" then
        error(("a %s is no Wire value"):format(kind), 0)
    end
    if text then
        kept[#kept + 1] = text
        out.text, out.length = text, #text
    end
    if items then
        out.items, out.count = values.encode_all(items, kept)
    end
end

---@param value any
---@param kept table As for `encode_all`.
---@return ffi.cdata*
function values.encode(value, kept)
    return (values.encode_all({ n = 1, value }, kept))
end

return values
