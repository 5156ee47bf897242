/* Mistakes that a game may make, and the calls that play.c does not use. */

#include <pthread.h>

#include "expect.h"

static const char SOURCE[] =
    "host fn poke() -> int { return 0 }\n"
    "flag n: int = 0\n"
    "flag words: list<string>\n"
    "entity lamp_a { state Lit { } }\n"
    "OnTick { n += poke() }\n";

typedef struct {
    TickwireSimulation simulation;
    TickwireCall last_call;
    int calls, faults;
} Game;

static TickwireLevel compile(const char *source) {
    TickwireLevel level;
    OK(tickwire_level_from_text(source, TICKWIRE_DEFAULTS, &level));
    return level;
}

static int64_t n_of(TickwireSimulation simulation) {
    TickwireValue n;
    OK(tickwire_flag(simulation, "n", &n));
    return n.integer;
}

FUNCTION(poke) {
    Game *game = data;
    TickwireValue one = tickwire_value_int(1), n;
    FAILS(BUSY, tickwire_tick(game->simulation));
    FAILS(BUSY, tickwire_flag(game->simulation, "n", &n));
    FAILS(BUSY, tickwire_free(game->simulation));
    FAILS(HANDLE, tickwire_free(call));
    OK(tickwire_free(compile("")));
    OK(tickwire_call_return(call, &one));
    FAILS(HANDLE, tickwire_call_fail(game->last_call, "too late"));
    game->last_call = call;
}

FUNCTION(garble) {
    TickwireValue unknown = {.kind = 99};
    FAILS(ARGUMENT, tickwire_call_return(call, &unknown));
}

static void count_fault(void *data, const TickwireValue *event) {
    Game *game = data;
    FAILS(BUSY, tickwire_tick(game->simulation));
    if (strcmp(FIELD(event, "kind")->text, "fault") != 0) return;
    EXPECT(FIELD(FIELD(event, "location"), "line")->integer == 5);
    EXPECT(FIELD(FIELD(event, "no such field"), "nor this")->kind == TICKWIRE_NONE);
    game->faults++;
}

static void start(Game *game, TickwireFunction function) {
    TickwireLevel level = compile(SOURCE);
    TickwireHost host;
    OK(tickwire_host_new(&host));
    OK(tickwire_host_function(host, "poke() -> int", function, game));
    OK(tickwire_host_on_event(host, count_fault, game));
    OK(tickwire_start(level, host, &game->simulation));
    OK(tickwire_free(level));
    OK(tickwire_free(host));
}

static void handles(void) {
    Game game = {0}, other = {0};
    TickwireKey key;
    TickwireValue one = tickwire_value_int(1);
    start(&game, poke);
    OK(tickwire_tick(game.simulation) || tickwire_tick(game.simulation));
    EXPECT(n_of(game.simulation) == 2 && game.faults == 0);
    FAILS(HANDLE, tickwire_call_return(game.last_call, &one));
    OK(tickwire_key(game.simulation, "n", &key));
    FAILS(HANDLE, tickwire_set_key(game.simulation, TICKWIRE_WORLD, 0, &one));
    FAILS(HANDLE, tickwire_host_tracing(game.simulation));
    FAILS(HANDLE, tickwire_tick(0));
    FAILS(HANDLE, tickwire_tick(UINT64_MAX));
    FAILS(HANDLE, tickwire_free(TICKWIRE_DISK));
    OK(tickwire_free(0));
    OK(tickwire_free(game.simulation));

    start(&other, garble);
    FAILS(HANDLE, tickwire_tick(game.simulation));
    EXPECT(strcmp(tickwire_error(), "the simulation handle is no longer valid") == 0);
    FAILS(HANDLE, tickwire_free(game.simulation));
    FAILS(HANDLE, tickwire_set_key(other.simulation, TICKWIRE_WORLD, key, &one));
    OK(tickwire_tick(other.simulation));
    EXPECT(other.faults == 1);
    OK(tickwire_free(other.simulation));
}

static void arguments(void) {
    Game game = {0};
    start(&game, poke);
    TickwireSimulation it = game.simulation;
    TickwireValue value = tickwire_value_text("many"), itself = {.kind = TICKWIRE_LIST, .count = 1};
    FAILS(ARGUMENT, tickwire_set_flag(it, "words", &itself));
    itself.items = &itself;
    FAILS(ARGUMENT, tickwire_set_flag(it, "words", &itself));
    FAILS(ARGUMENT, tickwire_set_flag(it, "n", NULL));
    FAILS(ARGUMENT, tickwire_set_flag(it, NULL, &value));
    FAILS(ARGUMENT, tickwire_set_flag(it, "\xff", &value));
    FAILS(ARGUMENT, tickwire_now(it, NULL));
    FAILS(ARGUMENT, tickwire_load(it, "{", 1, 7, NULL));
    FAILS(SAVE, tickwire_load(it, NULL, 0, TICKWIRE_DROP, NULL));
    FAILS(VALUE, tickwire_set_flag(it, "n", &value));
    FAILS(VALUE, tickwire_fire(it, &value, "Use", NULL, 0, &value));
    FAILS(NOT_FOUND, tickwire_state(it, 77, &value));
    EXPECT(value.kind == TICKWIRE_NONE);

    OK(tickwire_find(it, "lamp_*", &value));
    EXPECT(value.count == 1 && value.items[0].integer == 1);
    OK(tickwire_value_free(&value));
    FAILS(HANDLE, tickwire_value_free(&value));
    OK(tickwire_free(it));

    TickwireHandle level, options;
    FAILS(INVALID, tickwire_level_from_text("\nentity gate: Dor { }", TICKWIRE_DEFAULTS, &level));
    OK(tickwire_error_diagnostics(&value));
    EXPECT(level == 0 && FIELD(FIELD(&value.items[0], "location"), "line")->integer == 2);
    OK(tickwire_value_free(&value));
    FAILS(UNREADABLE, tickwire_level_load("README.md.wire", TICKWIRE_DEFAULTS, TICKWIRE_DISK, &level));
    OK(tickwire_options_new(&options));
    FAILS(OPTIONS, tickwire_options_limit(options, "patience", 1));
    FAILS(OPTIONS, tickwire_options_game(options, "chess"));
    OK(tickwire_options_mode(options, "coop"));
    OK(tickwire_free(options));
}

/* Each call answers in another way. */
FUNCTION(waver) {
    Game *game = data;
    TickwireValue one = tickwire_value_int(1), ten = tickwire_value_int(10), half = tickwire_value_float(0.5);
    TickwireValue lamp = tickwire_value_text("lamp_a");
    switch (game->calls++) {
    case 0: OK(tickwire_call_return(call, &one) || tickwire_call_return(call, &ten)); break;
    case 1: OK(tickwire_call_fail(call, "no") || tickwire_call_return(call, &one)); break;
    case 2: OK(tickwire_call_return(call, &one) || tickwire_call_queue(call, &lamp, "Use", NULL, 0, NULL)); break;
    case 3: break;
    case 4: OK(tickwire_call_return(call, &one) || tickwire_call_fail(call, "\xff")); break;
    case 5: OK(tickwire_call_return(call, &half)); break;
    case 6: FAILS(ARGUMENT, tickwire_call_return(call, NULL)); break;
    case 7: FAILS(ARGUMENT, tickwire_call_fail(call, NULL)); break;
    default: OK(tickwire_call_return(call, &one));
    }
}

FUNCTION(join) {
    EXPECT(count == 5 && args[0].integer == 1 && args[2].z == 4 && args[3].kind == TICKWIRE_BOOL);
    EXPECT(args[1].kind == TICKWIRE_TEXT && args[1].length == strlen(args[1].text));
    char text[64];
    snprintf(text, sizeof text, "%s%s", args[1].text, args[4].text);
    TickwireValue result = tickwire_value_text(text);
    OK(tickwire_call_return(call, &result));
}

/* A traced or recorded run takes none of the shortcuts. */
static void answers(bool is_tracing, bool is_recording) {
    Game game = {0};
    start(&game, waver);
    OK(tickwire_set_tracing(game.simulation, is_tracing));
    if (is_recording) OK(tickwire_record(game.simulation));
    for (int tick = 0; tick < 9; tick++) OK(tickwire_tick(game.simulation));
    EXPECT(n_of(game.simulation) == 13 && game.faults == 4);
    OK(tickwire_free(game.simulation));

    TickwireHandle host, it, level = compile(
        "host fn join(n: int, a: string, at: vec3, on: bool, b: string) -> string { return a }\n"
        "flag s: string\nOnTick { s = join(1, join(1, \"long\" + s, (2, 3, 4), true, \"\"), (0, 0, 4), false, \"!\") }");
    TickwireValue s;
    OK(tickwire_host_new(&host));
    OK(tickwire_host_function(host, "join(int, string, vec3, bool, string) -> string", join, NULL));
    OK(tickwire_start(level, host, &it) || tickwire_set_tracing(it, is_tracing));
    OK(tickwire_tick(it) || tickwire_tick(it) || tickwire_flag(it, "s", &s));
    IS(&s, "longlong!!");
    OK(tickwire_value_free(&s) || tickwire_free(it) || tickwire_free(host) || tickwire_free(level));
}

static void *play_shared(void *level) {
    Game game = {0};
    TickwireHost host;
    OK(tickwire_host_new(&host) || tickwire_host_function(host, "poke() -> int", poke, &game));
    OK(tickwire_start(*(TickwireLevel *)level, host, &game.simulation));
    for (int tick = 0; tick < 3; tick++) OK(tickwire_tick(game.simulation));
    EXPECT(n_of(game.simulation) == 3);
    OK(tickwire_free(game.simulation) || tickwire_free(host));
    return NULL;
}

static void threads(void) {
    TickwireLevel level = compile(SOURCE);
    pthread_t all[3];
    FAILS(HANDLE, tickwire_tick(0));
    for (int i = 0; i < 3; i++) EXPECT(pthread_create(&all[i], NULL, play_shared, &level) == 0);
    for (int i = 0; i < 3; i++) EXPECT(pthread_join(all[i], NULL) == 0);
    EXPECT(strcmp(tickwire_error(), "the simulation handle is null") == 0);
    OK(tickwire_free(level));
}

static void reload(void) {
    Game game = {0};
    TickwireValue recording;
    TickwireLevel edited = compile("host fn poke() -> int { return 0 }\nflag n: int = 0\n\n\nOnTick { n = 1 / n }");
    start(&game, poke);
    FAILS(HOST, tickwire_recording(game.simulation, &recording));
    OK(tickwire_record(game.simulation));
    OK(tickwire_reload(game.simulation, edited, TICKWIRE_DROP, NULL));
    OK(tickwire_tick(game.simulation));
    EXPECT(game.faults == 1);
    OK(tickwire_recording(game.simulation, &recording));
    HAS(&recording, "n = 1 / n");

    TickwireDebugger debugger;
    TickwireValue output;
    FAILS(VALUE, tickwire_debugger_replay("{", 1, TICKWIRE_DEFAULTS, &debugger, NULL));
    OK(tickwire_debugger_replay(recording.text, recording.length, TICKWIRE_DEFAULTS, &debugger, &output));
    HAS(FIELD(&FIELD(&output, "diagnostics")->items[0], "message"), "zero");
    OK(tickwire_value_free(&output) || tickwire_free(debugger));
    OK(tickwire_value_free(&recording) || tickwire_free(edited) || tickwire_free(game.simulation));
}

FUNCTION(read_file) {
    static const char *const FILES[][2] = {
        {"purse.wire", "flag coins: int = 0\nentity purse { input Fill { coins += 1 }; input Drop { } }"},
        {"fill.test.yaml", "level: purse.wire\nsteps:\n  - fire purse.Fill\n  - expect coins == 1\n"},
    };
    FAILS(HANDLE, tickwire_call_queue(call, &args[0], "Use", NULL, 0, NULL));
    for (size_t i = 0; i < 2; i++) {
        TickwireValue bytes = tickwire_value_text(FILES[i][1]);
        if (strcmp(args[0].text, FILES[i][0]) == 0) OK(tickwire_call_return(call, &bytes));
    }
}

static void scenarios(void) {
    TickwireHandle files, level;
    TickwireValue value;
    TickwireString source = "use \"purse.wire\"", path = "fill.test.yaml";
    OK(tickwire_files_new(read_file, NULL, NULL, &files));
    FAILS(INVALID, tickwire_level_from_bytes("a.wire", source, strlen(source), TICKWIRE_DEFAULTS, TICKWIRE_NO_FILES, &level));
    OK(tickwire_level_from_bytes("a.wire", source, strlen(source), TICKWIRE_DEFAULTS, files, &level));
    OK(tickwire_test(path, TICKWIRE_DEFAULTS, files, NULL, NULL, &value));
    EXPECT(FIELD(&value, "passed")->integer == 1);
    HAS(FIELD(FIELD(&value, "output"), "text"), "coins: 0 => 1");
    OK(tickwire_value_free(&value));
    OK(tickwire_coverage(&path, 1, TICKWIRE_DEFAULTS, files, &value));
    EXPECT(value.count == 2 && FIELD(&value.items[0], "has_run")->integer != FIELD(&value.items[1], "has_run")->integer);
    OK(tickwire_value_free(&value));
    OK(tickwire_reference("purse.wire", TICKWIRE_DEFAULTS, files, &value));
    HAS(FIELD(&value, "bytes"), "coins");
    OK(tickwire_value_free(&value) || tickwire_free(level) || tickwire_free(files));
}

FUNCTION(read_dice) {
    TickwireValue dice = tickwire_value_text("host fn roll() -> int { return 1 }");
    OK(tickwire_call_return(call, &dice));
}

FUNCTION(roll) {
    TickwireValue six = tickwire_value_int(6);
    OK(tickwire_call_return(call, &six));
}

/* A function that is supplied without its module's name answers in a debugger and a replay too. */
static void modules(void) {
    TickwireHandle files, level, host, it, debuggers[2];
    TickwireValue recording, value;
    TickwireString source = "use \"dice.wire\" as dice\nflag n: int = 0\nOnTick { n = dice.roll() }";
    OK(tickwire_files_new(read_dice, NULL, NULL, &files));
    OK(tickwire_level_from_bytes("a.wire", source, strlen(source), TICKWIRE_DEFAULTS, files, &level));
    OK(tickwire_host_new(&host) || tickwire_host_function(host, "roll() -> int", roll, NULL));
    OK(tickwire_host_recording(host) || tickwire_start(level, host, &it) || tickwire_tick(it));
    OK(tickwire_recording(it, &recording));
    OK(tickwire_debugger_start(level, host, &debuggers[0], NULL));
    OK(tickwire_debugger_execute(debuggers[0], "tick", files, NULL, NULL, &value) || tickwire_value_free(&value));
    OK(tickwire_debugger_replay(recording.text, recording.length, TICKWIRE_DEFAULTS, &debuggers[1], NULL));
    OK(tickwire_debugger_execute(debuggers[1], "record bug.test.yaml", files, NULL, NULL, &value));
    HAS(FIELD(FIELD(&value, "files"), "bug.test.yaml"), "answer dice.roll = 6");
    OK(tickwire_value_free(&value));
    for (int i = 0; i < 2; i++) {
        OK(tickwire_debugger_evaluate(debuggers[i], "n", &value) || tickwire_free(debuggers[i]));
        EXPECT(value.integer == 6);
    }
    OK(tickwire_value_free(&recording) || tickwire_free(it) || tickwire_free(host));
    OK(tickwire_free(level) || tickwire_free(files));
}

static bool at_once(void *asked, const TickwireValue *progress) {
    (void)progress;
    return ++*(int *)asked;
}

static void tools(void) {
    TickwireHandle checked, graph, level, host, debugger, it;
    TickwireValue value;
    OK(tickwire_checked_from_text(
        "flag has_key = true\nflag is_out\naction DropKey if has_key { has_key = false }\n"
        "action Leave if has_key { is_out = true; fire \"bel\".Ring }\ngoal escape: is_out\n"
        "entity bell { state Still { input Ring { goto Still } } }",
        TICKWIRE_DEFAULTS, &checked));
    OK(tickwire_checked_diagnostics(checked, &value));
    IS(FIELD(&value.items[0], "code"), "dangling-target");
    OK(tickwire_value_free(&value));
    OK(tickwire_checked_states(checked, "bell", &graph));
    OK(tickwire_graph_mermaid(graph, &value));
    HAS(&value, "Still");
    OK(tickwire_value_free(&value) || tickwire_free(graph));
    OK(tickwire_checked_levels(checked, &graph) || tickwire_free(graph));
    OK(tickwire_checked_wiring(checked, NULL, 0, 0, &graph));
    OK(tickwire_checked_compile(checked, &level));
    FAILS(HANDLE, tickwire_free(checked));

    OK(tickwire_verify(level, NULL, NULL, NULL, &value));
    IS(FIELD(&value, "verdict"), "violated");
    IS(&FIELD(&FIELD(&value, "findings")->items[0], "steps")->items[0], "do DropKey");
    OK(tickwire_value_free(&value));
    TickwireString goal = "!has_key";
    OK(tickwire_verify(level, &(TickwireSearch){.goals = &goal, .goal_count = 1}, NULL, NULL, &value));
    IS(FIELD(&value, "verdict"), "proved");
    OK(tickwire_value_free(&value));

    bool is_allowed;
    OK(tickwire_host_new(&host) || tickwire_start(level, host, &it));
    OK(tickwire_solve(it, NULL, NULL, NULL, &value));
    IS(&FIELD(&value.items[0], "steps")->items[0], "do Leave");
    OK(tickwire_value_free(&value) || tickwire_perform(it, TICKWIRE_WORLD, "DropKey", NULL, 0, &is_allowed));
    OK(tickwire_solve(it, NULL, NULL, NULL, &value));
    IS(FIELD(&value.items[0], "prospect"), "lost");
    OK(tickwire_value_free(&value) || tickwire_free(it));

    int asked = 0;
    OK(tickwire_debugger_start(level, host, &debugger, NULL));
    OK(tickwire_debugger_actions(debugger, &value));
    IS(&value.items[0], "DropKey");
    OK(tickwire_value_free(&value));
    OK(tickwire_debugger_execute(debugger, "do DropKey; why has_key", TICKWIRE_NO_FILES, NULL, NULL, &value));
    IS(&FIELD(&value, "answer")->items[0], "has_key is false");
    OK(tickwire_value_free(&value));
    OK(tickwire_debugger_execute(debugger, "has_key = true", TICKWIRE_NO_FILES, at_once, &asked, &value));
    OK(tickwire_value_free(&value));
    OK(tickwire_debugger_evaluate(debugger, "has_key", &value));
    EXPECT(asked > 0 && value.kind == TICKWIRE_BOOL && !value.integer);
    OK(tickwire_debugger_complete(debugger, "do Dr", &value));
    EXPECT(FIELD(&value, "start")->integer == 3);
    OK(tickwire_value_free(&value));
    OK(tickwire_debugger_page(debugger, graph, &value));
    HAS(&value, "<svg");
    OK(tickwire_value_free(&value));
    OK(tickwire_free(graph) || tickwire_free(level) || tickwire_free(host) || tickwire_free(debugger));

    OK(tickwire_format("flag  coins:int=0", TICKWIRE_DEFAULTS, &value));
    IS(&value, "flag coins: int = 0\n");
    OK(tickwire_value_free(&value));
}

FUNCTION(read_map) {
    TickwireValue map = tickwire_value_text("{\n\"classname\" \"worldspawn\"\n}\n{\n\"classname\" \"light\"\n}\n");
    OK(tickwire_call_return(call, &map));
}

static void maps(void) {
    TickwireHandle files, checked;
    TickwireValue value;
    TickwireString path = "hall.ent";
    OK(tickwire_files_new(read_map, NULL, NULL, &files));
    OK(tickwire_checked_load(path, TICKWIRE_DEFAULTS, files, &checked));
    OK(tickwire_checked_import(checked, &value));
    HAS(FIELD(&value, "bytes"), "entity _: light");
    OK(tickwire_value_free(&value));
    OK(tickwire_checked_export(checked, NULL, NULL, 0, &value));
    HAS(FIELD(&value, "bytes"), "\"classname\" \"light\"");
    OK(tickwire_value_free(&value));
    OK(tickwire_folder_lints(&path, 1, TICKWIRE_DEFAULTS, files, &value));
    EXPECT(value.count == 1);
    OK(tickwire_value_free(&value) || tickwire_free(checked) || tickwire_free(files));
}

static void route_and_build(void) {
    static char bytes[1 << 16];
    TickwireHandle options, level;
    TickwireValue value;
    TickwireString cellar = "examples/cellar/cellar.map";
    FILE *file = fopen(cellar, "rb");
    if (!file) abort();
    size_t length = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    OK(tickwire_options_new(&options) || tickwire_options_game(options, "quake"));
    OK(tickwire_level_from_bytes(cellar, bytes, length, options, TICKWIRE_NO_FILES, &level));
    OK(tickwire_route(level, bytes, length, NULL, &value));
    IS(FIELD(&value, "verdict"), "finishable");
    EXPECT(FIELD(&value, "steps")->count == 4);
    OK(tickwire_value_free(&value));
    FAILS(VALUE, tickwire_route(level, bytes, length, "attic", &value));
    FAILS(VALUE, tickwire_route(level, NULL, 0, NULL, &value));

    OK(tickwire_options_game(options, "halflife"));
    OK(tickwire_build("examples/keypad/keypad.wire", options, TICKWIRE_DISK, NULL, NULL, 0, &value));
    HAS(FIELD(FIELD(&value, "map"), "bytes"), "trigger_relay");
    HAS(FIELD(&value, "text"), "keypad");
    OK(tickwire_value_free(&value) || tickwire_free(level) || tickwire_free(options));
}

/* A game's library takes valgrind a minute to compile, so the maps wait for an argument. */
int main(int count, char **words) {
    (void)words;
    handles();
    arguments();
    answers(false, false);
    answers(true, false);
    answers(false, true);
    threads();
    reload();
    scenarios();
    modules();
    tools();
    if (count > 1) {
        maps();
        route_and_build();
    }
    return 0;
}
