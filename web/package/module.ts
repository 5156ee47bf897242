// Loads the WebAssembly module and calls it. The other side is crates/wasm/src/channel.rs.

import { type ErrorKind, messageOf, TickwireError } from "./error.js";
import type { Diagnostic, FileSystem, Progress } from "./types.js";
import type { Written } from "./values.js";

/** An event's plain fields, and those that hold values. */
export type WrittenEvent = [object, Record<string, Written>];

/** What the module may call while it serves a request. */
export interface Callbacks {
  files?: FileSystem;
  call?(index: number, args: Written[]): unknown;
  hear?(event: WrittenEvent): void;
  shouldStop?(progress: Progress): boolean;
}

type Question =
  | { function: number; args: Written[] }
  | { event: WrittenEvent }
  | { read: string; most: number }
  | { list: string };
type Answer<T> = { ok: T } | { error: { kind: ErrorKind; message: string; diagnostics: Diagnostic[] } };

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];
const NO_BYTES = new Uint8Array();

export function toBytes(content: Uint8Array | string): Uint8Array {
  if (typeof content === "string") return encoder.encode(content);
  if (content instanceof Uint8Array) return content;
  throw new TickwireError("Usage", "a file or a save is a Uint8Array or a string");
}

/** One instance of the module, with all the objects in it. */
class Machine {
  isBroken = false;
  readonly imports: WebAssembly.Imports;
  #exports!: { memory: WebAssembly.Memory; serve(): void };
  #outgoing: Uint8Array[] = [];
  #incoming: Uint8Array[] = [];
  /** Only during a request. */
  #callbacks: Callbacks | undefined;
  /** What callbacks have thrown, which must not unwind through the module. */
  #thrown: unknown[] = [];

  constructor() {
    // An address above 2 GB arrives as a negative number.
    const memory = (at: number, length: number) => new Uint8Array(this.#exports.memory.buffer, at >>> 0, length >>> 0);
    const tickwire = {
      next_length: () => this.#outgoing[0].length,
      take_next: (to: number) => {
        const part = this.#outgoing.shift() ?? NO_BYTES;
        memory(to, part.length).set(part);
      },
      give: (from: number, length: number) => this.#incoming.push(memory(from, length).slice()),
      call_back: () => this.#callBack(),
      should_stop: (explored: number, found: number, bytes: number) =>
        this.#deferThrow(() => Boolean(this.#callbacks?.shouldStop?.({ explored, found, memory: bytes >>> 0 }))) ?? true,
    };
    this.imports = { tickwire };
  }

  /** Takes the instance that has been made with its imports. */
  attach({ exports }: WebAssembly.Instance): this {
    this.#exports = exports as never;
    return this;
  }

  request<T>(request: unknown, callbacks: Callbacks, bytes: Uint8Array): [T, Uint8Array] {
    if (this.#callbacks) {
      throw new TickwireError("Usage", "Tickwire cannot be called from inside a callback; `call.queue` sends a fire");
    }
    this.#send(request, bytes);
    this.#callbacks = callbacks;
    try {
      this.#exports.serve();
    } catch (cause) {
      this.isBroken = true;
      throw new TickwireError("Crashed", describeCrash(cause), [], { cause });
    } finally {
      this.#callbacks = undefined;
    }
    const [answer, made] = this.#receive<Answer<T>>();
    if (this.#thrown.length > 0) throw this.#thrown.splice(0)[0];
    if ("error" in answer) throw new TickwireError(answer.error.kind, answer.error.message, answer.error.diagnostics);
    return [answer.ok, made];
  }

  #send(json: unknown, bytes: Uint8Array = NO_BYTES) {
    this.#outgoing = [encoder.encode(JSON.stringify(json)), bytes];
  }

  #receive<T>(): [T, Uint8Array] {
    const [json, bytes] = this.#incoming.splice(0);
    return [JSON.parse(decoder.decode(json)), bytes];
  }

  #callBack() {
    const [question] = this.#receive<Question>();
    try {
      if ("read" in question) {
        const content = this.#callbacks?.files?.read(question.read, question.most) ?? undefined;
        this.#send({ Ok: content !== undefined }, toBytes(content ?? NO_BYTES).subarray(0, question.most));
      } else if ("list" in question) {
        this.#send({ Ok: this.#callbacks?.files?.list?.(question.list) ?? [] });
      } else if ("event" in question) {
        this.#deferThrow(() => this.#callbacks?.hear?.(question.event));
        this.#send({ Ok: null });
      } else {
        this.#send({ Ok: this.#callbacks?.call?.(question.function, question.args) });
      }
    } catch (thrown) {
      this.#send({ Err: messageOf(thrown) });
    }
  }

  #deferThrow<T>(callback: () => T): T | undefined {
    try {
      return callback();
    } catch (thrown) {
      this.#thrown[0] ??= thrown;
      return undefined;
    }
  }
}

function describeCrash(cause: unknown): string {
  // Firefox calls the end of the stack an InternalError.
  const isTooDeep = cause instanceof RangeError || (cause instanceof Error && cause.name === "InternalError");
  if (isTooDeep) return "this level is too deep for the browser's stack; split its deepest block or longest expression";
  return `Tickwire has stopped, most likely for lack of memory (${messageOf(cause)})`;
}

let compiled: WebAssembly.Module | undefined;
let current: Machine | undefined;

/** Loads the module, which must come before any other call. By default it lies beside this file. */
export async function init(source?: URL | string | BufferSource | WebAssembly.Module): Promise<void> {
  source ??= new URL("tickwire.wasm", import.meta.url);
  if (source instanceof URL || typeof source === "string") source = await download(source);
  compiled = source instanceof WebAssembly.Module ? source : await WebAssembly.compile(source);
  const fresh = new Machine();
  fresh.attach(await WebAssembly.instantiate(compiled, fresh.imports));
  // A second call must leave the objects of the first alone.
  if (!current || current.isBroken) current = fresh;
}

async function download(address: URL | string): Promise<BufferSource> {
  // Node cannot fetch a file, and a bundler would try to follow an import.
  const node = (globalThis as { process?: { getBuiltinModule?(name: "fs"): { readFileSync(path: URL): BufferSource } } }).process;
  if (String(address).startsWith("file:") && node?.getBuiltinModule) {
    return node.getBuiltinModule("fs").readFileSync(new URL(address));
  }
  const response = await fetch(address);
  if (!response.ok) throw new TickwireError("Unreadable", `cannot fetch ${address}: status ${response.status}`);
  return response.arrayBuffer();
}

/** A crash may leave an instance's memory in any state, so a new one takes its place. */
function machine(): Machine {
  if (!compiled || !current) throw new TickwireError("Usage", "call `await init()` first");
  if (current.isBroken) {
    const fresh = new Machine();
    try {
      current = fresh.attach(new WebAssembly.Instance(compiled, fresh.imports));
    } catch (cause) {
      // On a page's own thread, a browser may start a large module only asynchronously.
      throw new TickwireError("Crashed", "Tickwire has crashed; call `await init()` again", [], { cause });
    }
  }
  return current;
}

export function requestBytes<T>(json: unknown, callbacks: Callbacks = {}, bytes: Uint8Array = NO_BYTES): [T, Uint8Array] {
  return machine().request(json, callbacks, bytes);
}

export function request<T>(json: unknown, callbacks?: Callbacks, bytes?: Uint8Array): T {
  return requestBytes<T>(json, callbacks, bytes)[0];
}

interface Held {
  owner: Machine;
  id: number;
}

function release({ owner, id }: Held) {
  if (!owner.isBroken) owner.request({ free: id }, {}, NO_BYTES);
}

const unreachable = new FinalizationRegistry(release);

/** An object in the module's memory. The garbage collector frees it in time, and `free` at once. */
export class Handle {
  readonly #held: Held;

  /** @internal */
  constructor(id: number) {
    this.#held = { owner: machine(), id };
    unreachable.register(this, this.#held, this);
  }

  /** Any later use of it is an error. */
  free(): void {
    release(this.#held);
    unreachable.unregister(this);
  }

  /** @internal This is what stands for it in a request. */
  toJSON(): number {
    if (this.#held.owner.isBroken) throw new TickwireError("Crashed", "this object was lost in an earlier crash");
    return this.#held.id;
  }
}
