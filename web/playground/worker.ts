// All that touches Tickwire runs here, so that no level can freeze the page.

import { messageOf } from "../package/error.js";
import { init, Level, MemoryFiles, type Options, TickwireError } from "../package/index.js";
import { CheckedLevel, Debugger, format, type Graph, type Output, type Progress, verify } from "../package/tools.js";
import type { Project } from "./project.js";

/** A command that is still running after this many milliseconds stops, and keeps what it has done. */
const LONGEST_COMMAND = 3000;
const PROGRESS_PERIOD = 100;
/** A tab has less memory than a process. */
const LIMITS = { heap_size: 256 << 20, history_size: 64 << 20, trace_size: 200_000 };
const SEARCH_MEMORY = 512 << 20;

/** Which graph to draw. A level that has no rooms gets its wiring. */
export interface View {
  rooms: boolean;
  around: string;
}

export interface Picture {
  svg: string;
  hasRooms: boolean;
  /** Why it is not the one that was asked for. */
  note: string;
}

/** How the run stands after a request. */
export interface Standing {
  now: number;
  isIdle: boolean;
  hasQuit: boolean;
  actions: string[];
  output?: Omit<Output, "events">;
  /** Only if it may have changed. */
  recording?: Recording;
  picture?: Picture;
}

function sourceOf({ main, files, flags, game }: Project): [string, Options, MemoryFiles] {
  const settings = flags.replaceAll("--set", "").trim().split(/[\s,;]+(?=[\p{L}\p{N}_.]+\s*=)/u).filter(Boolean);
  const pairs = settings.map((setting) => {
    const [name, ...value] = setting.split("=");
    return [name.trim(), value.length > 0 ? value.join("=").trim() : true];
  });
  const fgd = [...files.keys()].filter((path) => /\.fgd$/i.test(path));
  const options = { flags: Object.fromEntries(pairs), game: game || undefined, fgd, limits: LIMITS };
  return [main, options, new MemoryFiles(files)];
}

function using<T extends { free(): void }, R>(object: T, work: (object: T) => R): R {
  try {
    return work(object);
  } finally {
    object.free();
  }
}

/** Gives the error if the library refuses, as it does a name that is not there. */
function orRefusal<T>(work: () => T): T | TickwireError {
  try {
    return work();
  } catch (error) {
    if (error instanceof TickwireError && error.kind !== "Crashed") return error;
    throw error;
  }
}

/** A level without errors, and a play of it. */
class Play {
  readonly #files: MemoryFiles;
  readonly #level: Level;
  #debugger: Debugger | undefined;
  #graph: Graph | undefined;
  #recording: Recording | undefined;

  constructor(
    project: Project,
    private readonly checked: CheckedLevel,
  ) {
    const source = sourceOf(project);
    this.#files = source[2];
    this.#level = Level.load(...source);
  }

  free() {
    for (const object of [this.checked, this.#level, this.#debugger, this.#graph]) object?.free();
  }

  get debugger(): Debugger {
    if (!this.#debugger) throw new Error("the level has not started");
    return this.#debugger;
  }

  restart(): Output {
    this.#debugger?.free();
    const [started, output] = Debugger.start(this.#level);
    this.#debugger = started;
    return output;
  }

  draw({ rooms, around }: View): Picture {
    const plan = orRefusal(() => this.#level.floorPlan().free());
    const hasRooms = !(plan instanceof TickwireError);
    const graphOf = (names: string[]) => (rooms && hasRooms ? this.#level.floorPlan(names) : this.checked.wiring(names));
    const narrowed = orRefusal(() => graphOf(around.trim() ? [around.trim()] : []));
    const graph = narrowed instanceof TickwireError ? graphOf([]) : narrowed;
    this.#graph?.free();
    this.#graph = graph;
    const svg = orRefusal(() => graph.svg());
    const refusal = [svg, narrowed].find((result) => result instanceof TickwireError);
    return { svg: typeof svg === "string" ? svg : "", hasRooms, note: refusal?.message ?? "" };
  }

  execute(commands: string): Output {
    const deadline = performance.now() + LONGEST_COMMAND;
    const output = this.debugger.executeUntil(commands, this.#files, () => performance.now() > deadline);
    for (const file of output.files) this.#files.set(...file);
    return output;
  }

  seek(tick: number): Output | undefined {
    return tick === this.debugger.now() ? undefined : this.execute(`seek ${tick}`);
  }

  /** Whether the page has the recording of this tick, or of as much as one can hold. */
  isRecorded(tick: number): boolean {
    return this.#recording !== undefined && (tick <= this.#recording.lastTick || this.#recording.notice !== "");
  }

  standing(output: Output | undefined, isChanged = true): Standing {
    const run = this.debugger;
    if (isChanged && this.#graph) this.#recording = run.timeline<Recording>(this.#graph);
    return {
      now: run.now(),
      isIdle: run.isIdle(),
      hasQuit: run.hasQuit(),
      actions: run.hasQuit() ? [] : run.actions(),
      output: output && Object.assign(output, { events: [] }),
      recording: isChanged ? this.#recording : undefined,
    };
  }
}

let latest: Play | undefined;

function play(): Play {
  if (!latest) throw new Error("no level is running");
  return latest;
}

const requests = {
  /** A level without errors takes the place of the one that is running. */
  check(project: Project) {
    const checked = CheckedLevel.load(...sourceOf(project));
    const [diagnostics, game] = [checked.diagnostics(), checked.detectedGame()?.game];
    const next = checked.errors().length > 0 ? undefined : orRefusal(() => new Play(project, checked));
    if (next instanceof Play) {
      latest?.free();
      latest = next;
    } else {
      checked.free();
      // A few errors, such as a function with too many variables, show only as it is compiled.
      if (next) diagnostics.push(...next.diagnostics);
    }
    return { diagnostics, game, canRun: next instanceof Play };
  },

  start(view: View): Standing {
    const picture = play().draw(view);
    return { ...play().standing(play().restart()), picture };
  },

  draw(view: View): Standing {
    const picture = play().draw(view);
    return { ...play().standing(undefined), picture };
  },

  seek(tick: number): Standing {
    return play().standing(play().seek(tick), !play().isRecorded(tick));
  },

  execute(tick: number | null, commands: string): Standing {
    if (tick !== null) play().seek(tick);
    return play().standing(play().execute(commands));
  },

  replay(commands: string[]): Standing {
    play().restart();
    return play().standing(play().execute(commands.join("\n")));
  },

  complete: (line: string) => play().debugger.complete(line),

  format: (source: string) => format(source),

  import(project: Project): string {
    const { bytes, diagnostics } = using(CheckedLevel.load(...sourceOf(project)), (checked) => checked.import());
    const error = diagnostics.find(({ severity }) => severity === "error");
    if (error) throw new Error(error.message);
    return new TextDecoder().decode(bytes);
  },

  verify(project: Project, goal: string) {
    let due = 0;
    const report = (progress: Progress) => {
      if (performance.now() < due) return false;
      due = performance.now() + PROGRESS_PERIOD;
      reply({ progress });
      return false;
    };
    return using(Level.load(...sourceOf(project)), (level) => ({
      hasGoal: goal !== "" || level.hasProperties(),
      report: verify(level, { goals: goal ? [goal] : [], maxMemory: SEARCH_MEMORY }, report),
    }));
  },
};

export type Requests = typeof requests;
export type Request = { module: WebAssembly.Module; name: keyof Requests; args: unknown[] };
export type Reply = { result: unknown } | { error: string } | { progress: Progress };

const reply = (message: Reply) => postMessage(message);
let ready: Promise<void> | undefined;

addEventListener("message", async ({ data: { module, name, args } }: MessageEvent<Request>) => {
  try {
    await (ready ??= init(module));
    reply({ result: Reflect.apply(requests[name], requests, args) });
  } catch (error) {
    reply({ error: messageOf(error) });
  }
});
