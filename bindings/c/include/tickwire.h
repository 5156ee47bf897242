/* Tickwire's C interface. docs/c.md is its manual, and docs/embedding.md says what the calls do.
 * This file is generated from bindings/c/src.
 *
 * - A call that can fail gives a TickwireStatus, and `tickwire_error` then says why. Unless it says
 *   otherwise, it has changed nothing, and has zeroed its results.
 * - Free each handle that you are given with `tickwire_free`, in any order, and each value that a
 *   call writes with `tickwire_value_free`. What a callback is given lasts only until it returns.
 * - What you pass in stays yours, and is copied. Only a callback's `data` is kept as it is.
 * - A pointer may be null only where that is said, or where its count is 0. Otherwise null is an
 *   error. Any other pointer must be valid.
 * - Threads may share a level or a snapshot, and options, files or a host that none of them changes.
 *   Any other handle is for one thread at a time. A callback runs on the thread that has called.
 * - A callback must return: it may not throw or `longjmp`.
 */

#ifndef TICKWIRE_H
#define TICKWIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call went.
typedef enum {
  TICKWIRE_OK,
  // A pointer is null, a string is not UTF-8, or a value is malformed.
  TICKWIRE_ERROR_ARGUMENT,
  // A handle is 0, has been freed or is of another kind, or there are too many.
  TICKWIRE_ERROR_HANDLE,
  // The handle is in use by the call that has called this callback.
  TICKWIRE_ERROR_BUSY,
  // Tickwire has a bug. A handle that was in use can now only be freed.
  TICKWIRE_ERROR_PANIC,
  // A file cannot be read.
  TICKWIRE_ERROR_UNREADABLE,
  // The level has errors, which `tickwire_error_diagnostics` lists.
  TICKWIRE_ERROR_INVALID,
  // An option does not fit the level.
  TICKWIRE_ERROR_OPTIONS,
  // A `host fn` is missing or has another signature, or debugging cannot start.
  TICKWIRE_ERROR_HOST,
  // There is no such entity, key, flag, input or action.
  TICKWIRE_ERROR_NOT_FOUND,
  // A value has the wrong type, or is beyond a limit.
  TICKWIRE_ERROR_VALUE,
  // A save cannot be made or loaded, or a snapshot is of another level.
  TICKWIRE_ERROR_SAVE,
} TickwireStatus;

// Which fields of a value count.
typedef uint32_t TickwireKind;

// Any of the handles below. 0 is never one.
typedef uint64_t TickwireHandle;

// Any Wire value. Events, diagnostics and reports are structs of this kind too. All zeros is none.
// Start a value of your own from that, so that the fields which do not count are zero.
typedef struct TickwireValue {
  TickwireKind kind;
  int64_t integer;
  double x;
  double y;
  double z;
  // `length` bytes, which need not be UTF-8. From Tickwire it is never null, and a zero byte
  // follows them.
  const char *text;
  size_t length;
  // `count` values.
  const struct TickwireValue *items;
  size_t count;
  // For `tickwire_value_free`. It is 0 if there is nothing to free.
  TickwireHandle owner;
} TickwireValue;

// UTF-8 that ends with a zero byte.
typedef const char *TickwireString;

// An entity's id, which outlasts a save.
typedef uint32_t TickwireEntity;

// The call that a `TickwireFunction` is answering. It lasts until that returns, and is not freed.
typedef TickwireHandle TickwireCall;

// A function of the game's. It answers with `tickwire_call_return` or `tickwire_call_fail`, or else
// gives none.
typedef void (*TickwireFunction)(void *data,
                                 TickwireCall call,
                                 const TickwireValue *args,
                                 size_t count);

// What a level is read through.
typedef TickwireHandle TickwireFiles;

// What a host can change about a level.
typedef TickwireHandle TickwireOptions;

// A compiled level, from which any number of simulations can start.
typedef TickwireHandle TickwireLevel;

// A list of callbacks. A simulation takes a copy as it starts, so one host can serve many.
typedef TickwireHandle TickwireHost;

// It is given an `Event`.
typedef void (*TickwireListener)(void *data, const TickwireValue *event);

// A running level.
typedef TickwireHandle TickwireSimulation;

// The name of a key or flag, looked up in advance. It suits any entity of the simulation that gave
// it, also after a load or a reload, and is not freed.
typedef uint64_t TickwireKey;

// A simulation at one moment, in memory. It fits only the level that it was taken from.
typedef TickwireHandle TickwireSnapshot;

// What to do about a handler that was waiting when the game was saved, if its code has changed.
typedef uint32_t TickwireIfChanged;

// A level that has been read and checked, whatever errors it has.
typedef TickwireHandle TickwireChecked;

// A picture of a level's wiring, rooms or campaign, or of a state machine.
typedef TickwireHandle TickwireGraph;

// A running level with its history, driven by the commands of `tickwire repl`.
typedef TickwireHandle TickwireDebugger;

// Asked many times a second whether to give up. A search gives it a `Progress`, and the rest none.
typedef bool (*TickwireShouldStop)(void *data, const TickwireValue *progress);

// What `tickwire_verify` and `tickwire_solve` search for, and how far. Zero is the default of each field.
typedef struct {
  // Conditions in Wire, or names of the level's goals, in place of the level's own.
  const TickwireString *goals;
  size_t goal_count;
  // The ticks that pass in one step.
  uint64_t grain;
  size_t max_states;
  // In bytes.
  size_t max_memory;
  // Whether to search even what cannot affect the result.
  bool is_whole;
} TickwireSearch;

// No field. Given to a level, it is the zero of any type.
#define TICKWIRE_NONE 0

// `integer` is 0 or 1.
#define TICKWIRE_BOOL 1

// `integer`. A level also takes one for a float, a time, an enum or bits.
#define TICKWIRE_INT 2

// `x`.
#define TICKWIRE_FLOAT 3

// `x`, `y` and `z`.
#define TICKWIRE_VEC3 4

// `text`. A level also takes one for a target or an enum.
#define TICKWIRE_TEXT 5

// `integer` ticks.
#define TICKWIRE_TIME 6

// `integer`, whose name is `text`.
#define TICKWIRE_ENUM 7

// `integer`, whose names are `text`.
#define TICKWIRE_BITS 8

// The name in `text`.
#define TICKWIRE_TARGET 9

// `integer` is its id, and `text` its label.
#define TICKWIRE_ENTITY 10

// The bool flag that `text` names.
#define TICKWIRE_FLAG 11

// `x` is its radius.
#define TICKWIRE_SPHERE 12

// `items` are its two corners.
#define TICKWIRE_BOX 13

// `text` is its name. `items` are each field's name and then its value, in the order declared.
#define TICKWIRE_STRUCT 14

// `items`.
#define TICKWIRE_LIST 15

// `items` are each key and then its value.
#define TICKWIRE_MAP 16

// The entity whose body is the top level, and whose keys are the flags.
#define TICKWIRE_WORLD 0

// The default options. This is not freed.
#define TICKWIRE_DEFAULTS 1

// The computer's own files. This is not freed.
#define TICKWIRE_DISK 2

// No files at all. This is not freed.
#define TICKWIRE_NO_FILES 3

// Fail, and name each one.
#define TICKWIRE_REFUSE 0

// Drop it, and say so in the notes.
#define TICKWIRE_DROP 1

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why the last call that failed on this thread did so. It lasts until the next one fails, and is
// never null.
const char *tickwire_error(void);

// The same as a list of `Diagnostic`, which is empty unless a level had errors.
TickwireStatus tickwire_error_diagnostics(TickwireValue *diagnostics);

// Frees what any handle stands for. As with `free`, 0 is no error.
TickwireStatus tickwire_free(TickwireHandle handle);

// Frees a value that a call has written, with all its items. For a number, a bool, a time, a
// vector or a value of your own it does nothing, and so may be left out.
TickwireStatus tickwire_value_free(const TickwireValue *value);

// A field of a struct, or the value of a map's text key. It is none if there is no such thing, and
// never null. It lasts as long as `value` does.
const TickwireValue *tickwire_value_field(const TickwireValue *value, TickwireString name);

TickwireValue tickwire_value_bool(bool value);

TickwireValue tickwire_value_int(int64_t value);

TickwireValue tickwire_value_float(double value);

TickwireValue tickwire_value_vec3(double x, double y, double z);

// It points to `text`, which it does not copy. Null gives none.
TickwireValue tickwire_value_text(TickwireString text);

TickwireValue tickwire_value_entity(TickwireEntity entity);

// A file system of your own. `read` is given a path and the most bytes that are of use. It returns
// the bytes as text, or none if there is no such file. `identify` is given a path, and returns it
// with its links resolved. Without links it may be null.
TickwireStatus tickwire_files_new(TickwireFunction read,
                                  TickwireFunction identify,
                                  void *data,
                                  TickwireFiles *files);

// The defaults, to be changed.
TickwireStatus tickwire_options_new(TickwireOptions *options);

// Gives a flag another first value: a Wire constant, or bare text for a string.
TickwireStatus tickwire_options_flag(TickwireOptions options,
                                     TickwireString name,
                                     TickwireString value);

// For `random` and `chance`.
TickwireStatus tickwire_options_seed(TickwireOptions options, uint64_t seed);

// Ticks in a second, in place of the level's own `tickrate`.
TickwireStatus tickwire_options_tickrate(TickwireOptions options, uint32_t tickrate);

// The game whose classes a map uses, as `--game` spells it.
TickwireStatus tickwire_options_game(TickwireOptions options, TickwireString game);

// How a map is played, as `--mode` spells it.
TickwireStatus tickwire_options_mode(TickwireOptions options, TickwireString mode);

// Adds a file that describes a mod's classes.
TickwireStatus tickwire_options_fgd(TickwireOptions options, TickwireString path);

// Adds a folder whose files the level may `use`, besides its own.
TickwireStatus tickwire_options_root(TickwireOptions options, TickwireString path);

// Changes a limit, by its name in docs/limits.md, such as `"steps_per_tick"`.
TickwireStatus tickwire_options_limit(TickwireOptions options, TickwireString name, size_t value);

// Compiles Wire source, which can `use` the `std` libraries but no file.
TickwireStatus tickwire_level_from_text(TickwireString source,
                                        TickwireOptions options,
                                        TickwireLevel *level);

// Compiles a `.wire`, `.map`, `.bsp` or `.ent` file.
TickwireStatus tickwire_level_load(TickwireString path,
                                   TickwireOptions options,
                                   TickwireFiles files,
                                   TickwireLevel *level);

// The same for a file that is in memory. `path` says what kind it is, and where its `use`s start.
TickwireStatus tickwire_level_from_bytes(TickwireString path,
                                         const void *bytes,
                                         size_t length,
                                         TickwireOptions options,
                                         TickwireFiles files,
                                         TickwireLevel *level);

// How many ticks make a second.
TickwireStatus tickwire_level_tickrate(TickwireLevel level, uint32_t *tickrate);

// The compiler's warnings, as a list of `Diagnostic`.
TickwireStatus tickwire_level_warnings(TickwireLevel level, TickwireValue *warnings);

// The files that it was read from, its own first, as a list of text.
TickwireStatus tickwire_level_paths(TickwireLevel level, TickwireValue *paths);

// The names of the levels of its campaign, its own first, as a list of text.
TickwireStatus tickwire_level_levels(TickwireLevel level, TickwireValue *names);

// Gives the call's result, in place of any earlier one. A malformed one fails the call. One of the
// wrong type is a fault in the handler, once the callback has returned.
TickwireStatus tickwire_call_return(TickwireCall call, const TickwireValue *value);

// Fails the call. For a `host fn` that is a fault in the handler that called.
TickwireStatus tickwire_call_fail(TickwireCall call, TickwireString message);

// A host without callbacks.
TickwireStatus tickwire_host_new(TickwireHost *host);

// Supplies a `host fn`, such as `"health(who: Entity) -> float"`. `data` may be null, and must
// outlast the simulations and debuggers that start from this host.
TickwireStatus tickwire_host_function(TickwireHost host,
                                      TickwireString signature,
                                      TickwireFunction function,
                                      void *data);

// Adds a listener for prints and faults, and for all other events while tracing. `data` is as above.
TickwireStatus tickwire_host_on_event(TickwireHost host,
                                      TickwireListener listener,
                                      void *data);

// Has the listeners hear every event from the start. Ticks are then slower.
TickwireStatus tickwire_host_tracing(TickwireHost host);

// Has each simulation record from its start. See `tickwire_recording`.
TickwireStatus tickwire_host_recording(TickwireHost host);

// Creates the level's entities and runs their `OnSpawn`, at tick 0.
TickwireStatus tickwire_start(TickwireLevel level,
                              TickwireHost host,
                              TickwireSimulation *simulation);

// Runs one tick.
TickwireStatus tickwire_tick(TickwireSimulation simulation);

// How many ticks have run.
TickwireStatus tickwire_now(TickwireSimulation simulation, int64_t *now);

// Whether ticks alone would change nothing.
TickwireStatus tickwire_is_idle(TickwireSimulation simulation, bool *is_idle);

// Performs an `action`, if its guard and the entity's state allow it now.
TickwireStatus tickwire_perform(TickwireSimulation simulation,
                                TickwireEntity entity,
                                TickwireString action,
                                const TickwireValue *args,
                                size_t count,
                                bool *is_allowed);

// The first entity with this name, or else the one that the source calls so.
TickwireStatus tickwire_entity(TickwireSimulation simulation,
                               TickwireString name,
                               TickwireEntity *entity);

// The entity with this id, as a value with its label.
TickwireStatus tickwire_by_id(TickwireSimulation simulation,
                              TickwireEntity entity,
                              TickwireValue *value);

// A list of the entities whose names fit a pattern such as `"lamp_*"`.
TickwireStatus tickwire_find(TickwireSimulation simulation,
                             TickwireString pattern,
                             TickwireValue *entities);

// A list of every entity, in order of creation.
TickwireStatus tickwire_entities(TickwireSimulation simulation, TickwireValue *entities);

// An entity's state as text, such as `Fall.Bounce`.
TickwireStatus tickwire_state(TickwireSimulation simulation,
                              TickwireEntity entity,
                              TickwireValue *state);

// A key's value, by the key's name in Wire or else by its spelling in a map.
TickwireStatus tickwire_get(TickwireSimulation simulation,
                            TickwireEntity entity,
                            TickwireString key,
                            TickwireValue *value);

// Assigns a key.
TickwireStatus tickwire_set(TickwireSimulation simulation,
                            TickwireEntity entity,
                            TickwireString key,
                            const TickwireValue *value);

// A flag's value.
TickwireStatus tickwire_flag(TickwireSimulation simulation,
                             TickwireString name,
                             TickwireValue *value);

// Assigns a flag.
TickwireStatus tickwire_set_flag(TickwireSimulation simulation,
                                 TickwireString name,
                                 const TickwireValue *value);

// For a key that you read or write on every frame. The same name gives the same key. A name that
// an entity lacks is an error only when the key is used.
TickwireStatus tickwire_key(TickwireSimulation simulation, TickwireString name, TickwireKey *key);

// As `tickwire_get`, but it looks no name up.
TickwireStatus tickwire_get_key(TickwireSimulation simulation,
                                TickwireEntity entity,
                                TickwireKey key,
                                TickwireValue *value);

// As `tickwire_set`, but it looks no name up. For a number, a bool or a vector it allocates nothing.
TickwireStatus tickwire_set_key(TickwireSimulation simulation,
                                TickwireEntity entity,
                                TickwireKey key,
                                const TickwireValue *value);

// Turns tracing on or off.
TickwireStatus tickwire_set_tracing(TickwireSimulation simulation, bool is_on);

// The name of the level that the player is in, or none if this is no campaign. Ids start again in
// each level.
TickwireStatus tickwire_current_level(TickwireSimulation simulation, TickwireValue *name);

// Goes to another level of the campaign at once.
TickwireStatus tickwire_leave(TickwireSimulation simulation, TickwireString level);

// Delivers a fire at once. `target` is an entity, or a name that may match none or many. `by` is
// the activator: an entity, none or null.
TickwireStatus tickwire_fire(TickwireSimulation simulation,
                             const TickwireValue *target,
                             TickwireString input,
                             const TickwireValue *args,
                             size_t count,
                             const TickwireValue *by);

// For a `host fn`: as `tickwire_fire`, once the running tick or fire is over.
TickwireStatus tickwire_call_queue(TickwireCall call,
                                   const TickwireValue *target,
                                   TickwireString input,
                                   const TickwireValue *args,
                                   size_t count,
                                   const TickwireValue *by);

// Starts to record from the present state, for a bug report.
TickwireStatus tickwire_record(TickwireSimulation simulation);

// The same, and keeps the recording in a file too, so that a crash does not lose it.
TickwireStatus tickwire_record_to(TickwireSimulation simulation, TickwireString path);

// The recording so far, as a file for `tickwire repl`, whose bytes are the value's `text`.
TickwireStatus tickwire_recording(TickwireSimulation simulation, TickwireValue *recording);

// Drops the recording, and ends live debugging.
TickwireStatus tickwire_stop_recording(TickwireSimulation simulation);

// Lets `tickwire attach` and `tickwire dap` in, from this machine and this user only. Each tick
// serves them, and never waits for one.
TickwireStatus tickwire_listen(TickwireSimulation simulation);

// The same, with the token's file in another folder.
TickwireStatus tickwire_listen_in(TickwireSimulation simulation, TickwireString folder);

// Whether a debugger has stopped the level, so that a tick lets no time pass.
TickwireStatus tickwire_is_held(TickwireSimulation simulation, bool *is_held);

// Serves the debuggers without a tick, for a game that stands in a menu.
TickwireStatus tickwire_serve(TickwireSimulation simulation);

// Copies the whole state.
TickwireStatus tickwire_snapshot(TickwireSimulation simulation, TickwireSnapshot *snapshot);

// Goes back, or forward, to a snapshot of any simulation of the same level.
TickwireStatus tickwire_restore(TickwireSimulation simulation, TickwireSnapshot snapshot);

// The whole state as a file, whose bytes are the value's `text`.
TickwireStatus tickwire_save(TickwireSimulation simulation, TickwireValue *save);

// Replaces the state with a save's. `notes` lists what no longer fits the level, and may be null.
TickwireStatus tickwire_load(TickwireSimulation simulation,
                             const void *bytes,
                             size_t length,
                             TickwireIfChanged if_changed,
                             TickwireValue *notes);

// Starts from a save, without running the `OnSpawn`s again. `notes` may be null.
TickwireStatus tickwire_resume(TickwireLevel level,
                               TickwireHost host,
                               const void *bytes,
                               size_t length,
                               TickwireIfChanged if_changed,
                               TickwireSimulation *simulation,
                               TickwireValue *notes);

// Goes on in an edited level, as a save and a load would. `notes` may be null.
TickwireStatus tickwire_reload(TickwireSimulation simulation,
                               TickwireLevel edited,
                               TickwireIfChanged if_changed,
                               TickwireValue *notes);

// As `tickwire_level_from_text`, but errors in the level are no failure.
TickwireStatus tickwire_checked_from_text(TickwireString source,
                                          TickwireOptions options,
                                          TickwireChecked *checked);

// The same for `tickwire_level_load`.
TickwireStatus tickwire_checked_load(TickwireString path,
                                     TickwireOptions options,
                                     TickwireFiles files,
                                     TickwireChecked *checked);

// The same for `tickwire_level_from_bytes`.
TickwireStatus tickwire_checked_from_bytes(TickwireString path,
                                           const void *bytes,
                                           size_t length,
                                           TickwireOptions options,
                                           TickwireFiles files,
                                           TickwireChecked *checked);

// All that `tickwire check` finds, as a list of `Diagnostic`.
TickwireStatus tickwire_checked_diagnostics(TickwireChecked checked, TickwireValue *diagnostics);

// Turns it into a level. This frees `checked`, even if the level has errors.
TickwireStatus tickwire_checked_compile(TickwireChecked checked, TickwireLevel *level);

// The wiring within `depth` links of the entities or flags in `around`, or all of it for none.
TickwireStatus tickwire_checked_wiring(TickwireChecked checked,
                                       const TickwireString *around,
                                       size_t count,
                                       size_t depth,
                                       TickwireGraph *graph);

// The state machine of a class or an entity.
TickwireStatus tickwire_checked_states(TickwireChecked checked,
                                       TickwireString name,
                                       TickwireGraph *graph);

// The levels of its campaign, and the ways between them.
TickwireStatus tickwire_checked_levels(TickwireChecked checked, TickwireGraph *graph);

// The rooms within `depth` ways of those in `around`, or all of them for none.
TickwireStatus tickwire_level_floor_plan(TickwireLevel level,
                                         const TickwireString *around,
                                         size_t count,
                                         size_t depth,
                                         TickwireGraph *graph);

// A finished drawing.
TickwireStatus tickwire_graph_svg(TickwireGraph graph, TickwireValue *text);

// For Graphviz to lay out.
TickwireStatus tickwire_graph_dot(TickwireGraph graph, TickwireValue *text);

// For Mermaid to lay out.
TickwireStatus tickwire_graph_mermaid(TickwireGraph graph, TickwireValue *text);

// Wire source in the one style. Of the options, only the limits count.
TickwireStatus tickwire_format(TickwireString source, TickwireOptions options, TickwireValue *text);

// A page in Markdown for a library such as `"std.logic"` or for a file, as a `Converted`.
TickwireStatus tickwire_reference(TickwireString subject,
                                  TickwireOptions options,
                                  TickwireFiles files,
                                  TickwireValue *converted);

// Loads the level, and gives the `Output` of its `OnSpawn`s unless `output` is null. The command
// `answer` stands in for a function that the host does not supply.
TickwireStatus tickwire_debugger_start(TickwireLevel level,
                                       TickwireHost host,
                                       TickwireDebugger *debugger,
                                       TickwireValue *output);

// Plays a recording to its end, and gives the `Output` of its prints and faults unless `output` is
// null. Of the options, only the limits and the roots count.
TickwireStatus tickwire_debugger_replay(const void *bytes,
                                        size_t length,
                                        TickwireOptions options,
                                        TickwireDebugger *debugger,
                                        TickwireValue *output);

// Runs commands, such as `"break gate.Open; tick 30"`, and gives their `Output`. One that fails
// adds to its `diagnostics`. `should_stop` may be null.
TickwireStatus tickwire_debugger_execute(TickwireDebugger debugger,
                                         TickwireString commands,
                                         TickwireFiles files,
                                         TickwireShouldStop should_stop,
                                         void *data,
                                         TickwireValue *output);

// The value of an expression that changes nothing.
TickwireStatus tickwire_debugger_evaluate(TickwireDebugger debugger,
                                          TickwireString expression,
                                          TickwireValue *value);

// The `Completion` of the text before a cursor.
TickwireStatus tickwire_debugger_complete(TickwireDebugger debugger,
                                          TickwireString line,
                                          TickwireValue *completion);

// What a player can do now, as a list of text. Each is as the command `do` takes it.
TickwireStatus tickwire_debugger_actions(TickwireDebugger debugger, TickwireValue *actions);

// The HTML page of `tickwire view`, which plays the history so far on the level's wiring.
TickwireStatus tickwire_debugger_page(TickwireDebugger debugger,
                                      TickwireGraph wiring,
                                      TickwireValue *text);

// The tick that the level has come to.
TickwireStatus tickwire_debugger_now(TickwireDebugger debugger, int64_t *now);

// A map's entities as Wire source, in a `Converted`.
TickwireStatus tickwire_checked_import(TickwireChecked checked, TickwireValue *converted);

// Its entities in a copy of the map with this path and these bytes, as a `Converted`. If `path` is
// null, it gives an `.ent`.
TickwireStatus tickwire_checked_export(TickwireChecked checked,
                                       TickwireString path,
                                       const void *bytes,
                                       size_t length,
                                       TickwireValue *converted);

// Compiles the logic of the level at `source` to a game's own entities, as a `Built`. `path`, `bytes`
// and `length` are as for `tickwire_checked_export`.
TickwireStatus tickwire_build(TickwireString source,
                              TickwireOptions options,
                              TickwireFiles files,
                              TickwireString path,
                              const void *bytes,
                              size_t length,
                              TickwireValue *built);

// Finds the way through a `.map` or a `.bsp`, given the bytes that the level was loaded from. The
// report has the fields of `tickwire route --format json`. `exit` is the map to reach, or null for any.
TickwireStatus tickwire_route(TickwireLevel level,
                              const void *bytes,
                              size_t length,
                              TickwireString exit,
                              TickwireValue *report);

// What the maps of a folder get wrong about one another, as a list of `FolderReport`.
TickwireStatus tickwire_folder_lints(const TickwireString *paths,
                                     size_t count,
                                     TickwireOptions options,
                                     TickwireFiles files,
                                     TickwireValue *reports);

// Tries everything that a player can do. The report has the fields of `tickwire verify --format json`,
// and `text`. `search` and `should_stop` may be null.
TickwireStatus tickwire_verify(TickwireLevel level,
                               const TickwireSearch *search,
                               TickwireShouldStop should_stop,
                               void *data,
                               TickwireValue *report);

// Whether each goal can still be reached from the present state, and how, as a list of `Outlook`.
// It changes nothing, and calls no host function. `search` and `should_stop` may be null.
TickwireStatus tickwire_solve(TickwireSimulation simulation,
                              const TickwireSearch *search,
                              TickwireShouldStop should_stop,
                              void *data,
                              TickwireValue *outlooks);

// Runs a `.test.yaml` file, and gives a `TestResult`. Of the options, only the limits and the roots
// count. `should_stop` may be null.
TickwireStatus tickwire_test(TickwireString path,
                             TickwireOptions options,
                             TickwireFiles files,
                             TickwireShouldStop should_stop,
                             void *data,
                             TickwireValue *result);

// Runs scenarios, each up to its first step that fails or writes a file. It gives a `Covered` for
// each wire, input and state of their levels.
TickwireStatus tickwire_coverage(const TickwireString *paths,
                                 size_t count,
                                 TickwireOptions options,
                                 TickwireFiles files,
                                 TickwireValue *items);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TICKWIRE_H */
