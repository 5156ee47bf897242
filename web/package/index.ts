// Tickwire for a game: compile a `Level`, give it a `Host`, and drive the `Simulation` from your own loop.

export { type ErrorKind, TickwireError } from "./error.js";
export { type Call, Fire, Host, MemoryFiles } from "./host.js";
export { Level } from "./level.js";
export { init } from "./module.js";
export { Simulation, Snapshot } from "./simulation.js";
export type { Diagnostic, Event, EventKind, FileSystem, Game, IfChanged, Location, Mode, Options } from "./types.js";
export { Box, EntityRef, FlagRef, Sphere, type Value, Vec3 } from "./values.js";
