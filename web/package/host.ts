// The game's side of a simulation: its fires, its `host fn`s, its ear for events, and its files.

import { messageOf, TickwireError } from "./error.js";
import type { Callbacks, WrittenEvent } from "./module.js";
import type { Event, FileSystem } from "./types.js";
import { type EntityRef, read, type Value, write, writeEntity, type Written } from "./values.js";

/** An input, whom it is for, and its arguments: Wire's `fire gate.SetSpeed(3) by hero`. */
export class Fire {
  readonly #fire: { target: unknown; input: string; args: unknown[]; activator?: unknown };

  /** A name may match no entity or many. `Use` without an argument is `Use(Toggle)`. */
  constructor(target: EntityRef | string, input: string) {
    this.#fire = { target: write(target), input, args: [] };
  }

  /** Adds an argument. */
  arg(value: Value): this {
    this.#fire.args.push(write(value));
    return this;
  }

  /** Sets the `activator`, which is otherwise `none`. */
  by(activator: EntityRef): this {
    this.#fire.activator = writeEntity(activator);
    return this;
  }

  /** @internal */
  toJSON(): unknown {
    return { ...this.#fire, args: [...this.#fire.args] };
  }
}

/** One call of a `host fn`. It cannot reach the simulation, which is in the middle of a handler. */
export interface Call {
  /** They have the types of the signature. */
  args: Value[];
  /** One argument, from 0. Its type is taken on trust. */
  arg<T extends Value = Value>(index: number): T;
  /** Sends a fire as soon as the running tick or fire is over. A wrong one is then a fault. */
  queue(fire: Fire): void;
}

interface HostFunction {
  signature: string;
  body(call: Call): unknown;
}

/** What a game gives a simulation. Later changes to it do not reach one that has started. */
export class Host {
  readonly #functions: HostFunction[] = [];
  readonly #listeners: ((event: Event) => void)[] = [];
  #isTracing = false;

  /**
   * Supplies a `host fn`. `signature` is what follows those words in Wire, such as
   * `"health(who: Entity) -> float"`. A throw, or a result of another type, is a fault.
   */
  function(signature: `${string}->${string}`, body: (call: Call) => Value): this;
  function(signature: string, body: (call: Call) => void): this;
  function(signature: string, body: (call: Call) => unknown): this {
    this.#functions.push({ signature, body });
    return this;
  }

  /** Adds a listener for prints and faults, and for all other events while tracing. */
  onEvent(listener: (event: Event) => void): this {
    this.#listeners.push(listener);
    return this;
  }

  /** Has the listeners hear every event from the start. Ticks then take much longer. */
  tracing(): this {
    this.#isTracing = true;
    return this;
  }

  /** @internal What the module is told of it, and what the module calls. */
  static bind(host: Host): [unknown, Callbacks] {
    const [functions, listeners] = [[...host.#functions], [...host.#listeners]];
    const signatures = functions.map(({ signature }) => signature);
    const callbacks: Callbacks = {
      call: (index, args) => callFunction(functions[index], args),
      hear(written) {
        const event = readEvent(written);
        for (const listener of listeners) listener(event);
      },
    };
    return [{ signatures, listens: listeners.length > 0, tracing: host.#isTracing }, callbacks];
  }
}

function callFunction({ signature, body }: HostFunction, written: Written[]): unknown {
  const [args, queued] = [written.map(read), [] as unknown[]];
  const call: Call = {
    args,
    arg<T extends Value>(index: number) {
      if (!(index in args)) throw new TickwireError("NotFound", `there is no argument ${index}`);
      return args[index] as T;
    },
    queue: (fire) => void queued.push(fire.toJSON()),
  };
  try {
    const result = body(call);
    // An arrow function gives a result whether or not one is wanted.
    return { result: { Ok: write(signature.includes("->") ? (result as Value) : null) }, queued };
  } catch (thrown) {
    return { result: { Err: messageOf(thrown) }, queued };
  }
}

export function readEvent([plain, values]: WrittenEvent): Event {
  const fields = Object.entries(values).map(([name, value]) => [name, read(value)]);
  return Object.assign(plain, Object.fromEntries(fields));
}

/** Files by their paths, such as `rooms/east.wire`. */
export class MemoryFiles extends Map<string, Uint8Array | string> implements FileSystem {
  read(path: string): Uint8Array | string | undefined {
    return this.get(path);
  }

  list(folder: string): string[] {
    const start = folder === "" ? "" : `${folder}/`;
    const below = [...this.keys()].filter((path) => path.startsWith(start));
    return below.map((path) => path.slice(start.length)).filter((name) => !name.includes("/"));
  }
}
