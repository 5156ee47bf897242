// What the `tickwire` command can do, with the results as data.

import { Host, readEvent } from "./host.js";
import { Graph, Level, open, writeOptions } from "./level.js";
import { type Callbacks, Handle, request, requestBytes, toBytes, type WrittenEvent } from "./module.js";
import type { Diagnostic, FileSystem, Game, Location, Options, Output, Progress, Report, SearchOptions } from "./types.js";
import { read, type Value } from "./values.js";

export { Graph } from "./level.js";
export type { Finding, Output, Progress, Report, SearchOptions, Step, Win } from "./types.js";

/** A file that has been made. Its bytes are of no use if one of the diagnostics is an error. */
export interface Converted {
  bytes: Uint8Array;
  diagnostics: Diagnostic[];
}

function convert(json: unknown, callbacks?: Callbacks, given?: Uint8Array): Converted {
  const [diagnostics, bytes] = requestBytes<Diagnostic[]>(json, callbacks, given);
  return { bytes, diagnostics };
}

const check = (source: unknown) => ({ tools: { check: source } });

/** It is loaded as a `Level` is, but it may have errors. */
export class CheckedLevel extends Handle {
  static fromText(source: string, options: Options = {}): CheckedLevel {
    return CheckedLevel.fromBytes("level.wire", source, options);
  }

  static load(path: string, options: Options, files: FileSystem): CheckedLevel {
    return new CheckedLevel(open(check, path, null, options, { files }));
  }

  static fromBytes(path: string, bytes: Uint8Array | string, options: Options = {}, files?: FileSystem): CheckedLevel {
    return new CheckedLevel(open(check, path, bytes, options, { files }));
  }

  /** All that `tickwire check` finds in one level, in the order of the source. */
  diagnostics(): Diagnostic[] {
    return request({ checked: [this, "diagnostics"] });
  }

  /** Only what keeps it from running, which takes less time to find. */
  errors(): Diagnostic[] {
    return request({ checked: [this, "errors"] });
  }

  /** The files that it was read from, its own first. */
  paths(): string[] {
    return request({ checked: [this, "paths"] });
  }

  /** If nothing named the game of its map: that map's name, and the game that it looks like. */
  detectedGame(): { map: string; game: Game } | null {
    return request({ checked: [this, "detected_game"] });
  }

  /** The wiring within `depth` links of the entities or flags in `around`, or all of it. */
  wiring(around: string[] = [], depth = 2): Graph {
    return new Graph(request({ checked: [this, { wiring: [around, depth] }] }));
  }

  /** The state machine of a class or an entity. */
  states(name: string): Graph {
    return new Graph(request({ checked: [this, { states: name }] }));
  }

  /** The levels of its campaign, and the ways between them. */
  levels(): Graph {
    return new Graph(request({ checked: [this, "levels"] }));
  }

  /** It fails if the level has errors. Either way, it uses this object up. */
  compile(): Level {
    return new Level(request({ checked: [this, "compile"] }));
  }

  /** A map's entities as Wire source. */
  import(): Converted {
    return convert({ checked: [this, "import"] });
  }

  /** Its entities as an `.ent`, or in a copy of a map. */
  export(into?: { name: string; bytes: Uint8Array | string }): Converted {
    return convert({ checked: [this, { export: into?.name ?? null }] }, {}, into && toBytes(into.bytes));
  }
}

/** Finds what the maps of a folder get wrong about one another. */
export class FolderLints extends Handle {
  constructor() {
    super(request({ tools: "folder_lints" }));
  }

  /** It uses the level up. */
  add(level: CheckedLevel): void {
    request({ tools: { add_to_folder: [this, level] } });
  }

  reports(): { warnings: Diagnostic[]; notes: string[] }[] {
    return request({ tools: { folder_reports: this } });
  }
}

interface WrittenOutput extends Omit<Output, "events" | "files"> {
  events: { event: WrittenEvent; location: Location | null; line: string }[];
  files: [string, number[]][];
}

function readOutput({ events, files, ...rest }: WrittenOutput): Output {
  return {
    ...rest,
    events: events.map((traced) => ({ ...traced, event: readEvent(traced.event) })),
    files: new Map(files.map(([path, bytes]) => [path, Uint8Array.from(bytes)])),
  };
}

/** A running level with its history, driven by the commands of `tickwire repl`. */
export class Debugger extends Handle {
  readonly #callbacks: Callbacks;

  private constructor(id: number, callbacks: Callbacks) {
    super(id);
    this.#callbacks = callbacks;
  }

  /** Loads the level, and gives what its `OnSpawn`s did. The command `answer` says what a `host fn` gives. */
  static start(level: Level): [Debugger, Output] {
    return Debugger.#open(level, null, {});
  }

  /** The same, with a game's functions and listeners. Going back and `why` call none of them again. */
  static withHost(level: Level, host: Host): [Debugger, Output] {
    return Debugger.#open(level, ...Host.bind(host));
  }

  static #open(level: Level, host: unknown, callbacks: Callbacks): [Debugger, Output] {
    const [id, output] = request<[number, WrittenOutput]>({ tools: { debug: [level, host] } }, callbacks);
    return [new Debugger(id, callbacks), readOutput(output)];
  }

  /** Runs commands, such as `tick 30` or `why gate.state`. `load` and `reload` read from `files`. */
  execute(commands: string, files?: FileSystem): Output {
    return this.executeUntil(commands, files, () => false);
  }

  /** The same, but it ends early once `shouldStop` says so, which is asked between ticks. */
  executeUntil(commands: string, files: FileSystem | undefined, shouldStop: () => boolean): Output {
    return readOutput(request({ debugger: [this, { execute: commands }] }, { ...this.#callbacks, files, shouldStop }));
  }

  /** The value of an expression that changes nothing. Its type is taken on trust. */
  evaluate<T extends Value = Value>(expression: string): T {
    return read(this.#call({ evaluate: expression })) as T;
  }

  /** The words that may follow `line`. Each replaces the text from `start` on. */
  complete(line: string): [start: number, words: string[]] {
    return this.#call({ complete: line });
  }

  /** What a player can do now, each as `do` takes it. One whose arguments cannot be listed ends in `(...)`. */
  actions(): string[] {
    return this.#call("actions");
  }

  /** The HTML page of `tickwire view`, which plays the history so far on the level's wiring. */
  page(wiring: Graph): string {
    return this.#call({ page: wiring });
  }

  /** @internal What the script of that page reads, for the playground. */
  timeline<T>(wiring: Graph): T {
    return this.#call({ timeline: wiring });
  }

  /** The tick that the level has come to. */
  now(): number {
    return this.#call("now");
  }

  /** Whether nothing is pending, so that ticks alone would change nothing. */
  isIdle(): boolean {
    return this.#call("is_idle");
  }

  /** What runs next, if the level has stopped in a handler. */
  location(): Location | null {
    return this.#call("location");
  }

  /** Whether `quit` has been given. No command runs after it. */
  hasQuit(): boolean {
    return this.#call("has_quit");
  }

  #call<T>(method: unknown): T {
    return request({ debugger: [this, method] }, this.#callbacks);
  }
}

/** Tries everything that a player can do. `shouldStop` is asked many times a second. */
export function verify(level: Level, options: SearchOptions = {}, shouldStop?: (progress: Progress) => boolean): Report {
  return request({ tools: { verify: [level, options] } }, { shouldStop });
}

export interface TestResult {
  passed: boolean;
  /** The first line, from 1, at which the trace is not the golden one. */
  differsAt: number | null;
  /** Its `text` is the trace. */
  output: Output;
}

/** Runs the scenario in a `.test.yaml` file, and compares the trace with the golden one beside it. */
export function test(path: string, options: Options, files: FileSystem, shouldStop?: () => boolean): TestResult {
  type Written = Omit<TestResult, "output"> & { output: WrittenOutput };
  const result = request<Written>({ tools: { test: [path, writeOptions(options)] } }, { files, shouldStop });
  return { ...result, output: readOutput(result.output) };
}

/** Wire source in the one style. It fails if there are syntax errors. */
export function format(source: string, limits: Options["limits"] = {}): string {
  return request({ tools: { format: writeOptions({ limits }) } }, {}, toBytes(source));
}

/** A page in Markdown for a library such as `std.logic`, or else for the file of that name. */
export function reference(subject: string, options: Options = {}, files?: FileSystem): Converted {
  return convert({ tools: { reference: [subject, writeOptions(options)] } }, { files });
}

/** The libraries that a level can `use`. */
export function libraries(): string[] {
  return request({ tools: "libraries" });
}
