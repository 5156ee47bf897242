// Loading and compiling a level.

import { type Callbacks, Handle, request, toBytes } from "./module.js";
import type { Diagnostic, Event, FileSystem, Location, Options } from "./types.js";

export function writeOptions({ flags = {}, seed = 0, limits = {}, ...rest }: Options): unknown {
  const capped = Object.entries(limits).map(([name, most]) => [name, Math.min(most, Number.MAX_SAFE_INTEGER)]);
  return {
    ...rest,
    flags: Object.entries(flags).map(([name, value]) => [name, String(value)]),
    seed: String(seed),
    limits: Object.fromEntries(capped),
  };
}

/** Makes the request that `wrap` makes of a level's source, and gives the new object's id. */
export function open(
  wrap: (source: unknown) => unknown,
  path: string,
  content: Uint8Array | string | null,
  options: Options,
  callbacks: Callbacks,
): number {
  const source = { path, has_bytes: content !== null, options: writeOptions(options) };
  return request(wrap(source), callbacks, toBytes(content === null ? "" : content));
}

const compile = (source: unknown) => ({ embedding: { load: source } });

/** A compiled level, from which any number of simulations can start. */
export class Level extends Handle {
  /** Compiles Wire source. It can `use` the `std` libraries, but no file. */
  static fromText(source: string, options: Options = {}): Level {
    return Level.fromBytes("level.wire", source, options);
  }

  /** Compiles a `.wire`, `.map`, `.bsp` or `.ent` file. It and all that it uses are read through `files`. */
  static load(path: string, options: Options, files: FileSystem): Level {
    return new Level(open(compile, path, null, options, { files }));
  }

  /** The same for a file that you have already. `path` says what kind it is, and where its `use`s start. */
  static fromBytes(path: string, bytes: Uint8Array | string, options: Options = {}, files?: FileSystem): Level {
    return new Level(open(compile, path, bytes, options, { files }));
  }

  /** How many ticks make a second. */
  tickrate(): number {
    return request({ level: [this, "tickrate"] });
  }

  /** The compiler's first hundred. The lints about wiring are among the tools. */
  warnings(): Diagnostic[] {
    return request({ level: [this, "warnings"] });
  }

  /** The code that caused one of this level's events. What the host or the engine did has none. */
  locate(event: Event): Location | null {
    return event.span ? request({ level: [this, { locate: event.span }] }) : null;
  }

  /** The names of the levels of its campaign, its own first. Without a `leave` there are none. */
  levels(): string[] {
    return request({ level: [this, "levels"] });
  }

  /** The files that it was read from, its own first. */
  paths(): string[] {
    return request({ level: [this, "paths"] });
  }

  /** Whether it has a goal or an invariant for `verify` to prove. */
  hasProperties(): boolean {
    return request({ level: [this, "has_properties"] });
  }

  /** The rooms within `depth` ways of those in `around`, or all of them. It fails if the level has none. */
  floorPlan(around: string[] = [], depth = 2): Graph {
    return new Graph(request({ level: [this, { floor_plan: [around, depth] }] }));
  }
}

/** A picture of a level's wiring, of its rooms, or of a state machine. */
export class Graph extends Handle {
  /** Whether it has any link or transition. */
  isWired(): boolean {
    return request({ graph: [this, "is_wired"] });
  }

  /** A finished drawing. It fails if there are too many links to lay out. */
  svg(): string {
    return request({ graph: [this, "svg"] });
  }

  /** For Graphviz to lay out. */
  dot(): string {
    return request({ graph: [this, "dot"] });
  }

  /** For Mermaid to lay out. */
  mermaid(): string {
    return request({ graph: [this, "mermaid"] });
  }

  /** Why Mermaid will refuse to draw it, if it is too large. */
  mermaidExcess(): string | null {
    return request({ graph: [this, "mermaid_excess"] });
  }
}
