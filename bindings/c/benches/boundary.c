/* Crosses the C boundary, to Tickwire or to Lua 5.4: `boundary tickwire|lua CASE COUNT`. Each side
 * looks up beforehand all that its interface lets it, and both print the same checksum. */

#include <lauxlib.h>
#include <lua.h>

#include "../tests/expect.h"

/* `tick` has one entity that counts its age, and `tick100` a hundred. */
static const char WIRE[] =
    "host fn half(x: float) -> float { return 0 }\n"
    "flag crowd: int = 0\n"
    "entity hero {\n"
    "    health: float = 0\n"
    "    age: int\n"
    "    OnTick { age += 1 }\n"
    "    input Call(n: int) { var x = 0.0; for i in 0..n { x = half(x) + 1 }; health = x }\n"
    "}\n"
    "class Extra { age: int; OnTick { age += 1 } }\n"
    "OnSpawn { for i in 0..crowd { spawn Extra { } } }\n";

static const char LUA[] =
    "local half, hero, all = half, { health = 0.0, age = 0 }, {}\n"
    "for i = 1, 100 do all[i] = i == 1 and hero or { age = 0 } end\n"
    "function tick() hero.age = hero.age + 1 end\n"
    "function tick100() for i = 1, #all do local it = all[i]; it.age = it.age + 1 end end\n"
    "function call(n) local x = 0.0; for _ = 1, n do x = half(x) + 1 end; hero.health = x end\n"
    "return hero\n";

#define MUST(call) do { if ((call) != 0) abort(); } while (0)

FUNCTION(half) {
    TickwireValue result = {.kind = TICKWIRE_FLOAT, .x = args[0].x * 0.5};
    tickwire_call_return(call, &result);
}

static double run_tickwire(const char *what, int count) {
    TickwireHandle options, level, host, it;
    TickwireEntity hero;
    TickwireKey key;
    OK(tickwire_options_new(&options));
    OK(tickwire_options_flag(options, "crowd", strcmp(what, "tick100") == 0 ? "99" : "0"));
    OK(tickwire_level_from_text(WIRE, options, &level));
    OK(tickwire_host_new(&host));
    OK(tickwire_host_function(host, "half(x: float) -> float", half, NULL));
    OK(tickwire_start(level, host, &it));
    OK(tickwire_entity(it, "hero", &hero));
    OK(tickwire_key(it, "health", &key));
    if (strcmp(what, "write") == 0) {
        TickwireValue value = tickwire_value_float(0);
        for (int i = 0; i < count; i++) {
            value.x = i;
            MUST(tickwire_set_key(it, hero, key, &value));
        }
    } else if (strcmp(what, "call") == 0) {
        TickwireValue target = tickwire_value_entity(hero), n = tickwire_value_int(count);
        OK(tickwire_fire(it, &target, "Call", &n, 1, NULL));
    } else {
        for (int i = 0; i < count; i++) MUST(tickwire_tick(it));
    }
    TickwireValue health, age;
    OK(tickwire_get(it, hero, "health", &health) || tickwire_get(it, hero, "age", &age));
    return health.x + (double)age.integer;
}

static int lua_half(lua_State *lua) {
    lua_pushnumber(lua, luaL_checknumber(lua, 1) * 0.5);
    return 1;
}

static double run_lua(const char *what, int count) {
    lua_State *lua = luaL_newstate();
    lua_register(lua, "half", lua_half);
    MUST(luaL_dostring(lua, LUA));
    int hero = luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_getglobal(lua, what);
    int function = luaL_ref(lua, LUA_REGISTRYINDEX);
    if (strcmp(what, "write") == 0) {
        for (int i = 0; i < count; i++) {
            lua_rawgeti(lua, LUA_REGISTRYINDEX, hero);
            lua_pushnumber(lua, i);
            lua_setfield(lua, -2, "health");
            lua_pop(lua, 1);
        }
    } else if (strcmp(what, "call") == 0) {
        lua_rawgeti(lua, LUA_REGISTRYINDEX, function);
        lua_pushinteger(lua, count);
        MUST(lua_pcall(lua, 1, 0, 0));
    } else {
        for (int i = 0; i < count; i++) {
            lua_rawgeti(lua, LUA_REGISTRYINDEX, function);
            MUST(lua_pcall(lua, 0, 0, 0));
        }
    }
    lua_rawgeti(lua, LUA_REGISTRYINDEX, hero);
    lua_getfield(lua, -1, "health");
    lua_getfield(lua, -2, "age");
    return lua_tonumber(lua, -1) + lua_tonumber(lua, -2);
}

int main(int count, char **words) {
    EXPECT(count == 4);
    int times = (int)strtol(words[3], NULL, 10);
    printf("%.0f\n", (strcmp(words[1], "lua") == 0 ? run_lua : run_tickwire)(words[2], times));
    return 0;
}
