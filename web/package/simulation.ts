// A running level.

import { type Fire, Host } from "./host.js";
import { Level } from "./level.js";
import { type Callbacks, Handle, request, requestBytes, toBytes } from "./module.js";
import type { IfChanged } from "./types.js";
import { type EntityRef, read, type Value, write, writeEntity } from "./values.js";

/** A simulation at one moment. It is much quicker than a save, but fits only its own `Level`. */
export class Snapshot extends Handle {
  /** Keeps the type checker from taking any other handle for one. */
  declare private readonly isSnapshot: true;
}

/** A running level. The game owns the loop, and calls `tick`. */
export class Simulation extends Handle {
  readonly #callbacks: Callbacks;

  private constructor(id: number, callbacks: Callbacks) {
    super(id);
    this.#callbacks = callbacks;
  }

  /**
   * Creates the level's entities and runs their `OnSpawn`, at tick 0. It fails if the host lacks a
   * `host fn` that has no default body, or has one with another signature.
   */
  static start(level: Level, host = new Host()): Simulation {
    const [given, callbacks] = Host.bind(host);
    return new Simulation(request({ embedding: { start: [level, given] } }, callbacks), callbacks);
  }

  /** Starts from a save, without running the `OnSpawn`s again, and gives the same notes as `load`. */
  static resume(level: Level, host: Host, save: Uint8Array | string, ifChanged: IfChanged = "Refuse"): [Simulation, string[]] {
    const [given, callbacks] = Host.bind(host);
    const resume = { embedding: { resume: [level, given, ifChanged] } };
    const [id, notes] = request<[number, string[]]>(resume, callbacks, toBytes(save));
    return [new Simulation(id, callbacks), notes];
  }

  /** Runs one tick. */
  tick(): void {
    this.#call("tick");
  }

  /** How many ticks have run. */
  now(): number {
    return this.#call("now");
  }

  /** Whether nothing is pending, so that ticks alone would change nothing. */
  isIdle(): boolean {
    return this.#call("is_idle");
  }

  /** Delivers a fire at once. */
  fire(fire: Fire): void {
    this.#call({ fire });
  }

  /** Performs an `action` of an entity, or of `world()`. It gives false if that is not allowed now. */
  perform(entity: EntityRef, action: string, args: Value[] = []): boolean {
    return this.#call({ perform: [writeEntity(entity), action, args.map(write)] });
  }

  /** The entity whose body is the top level. */
  world(): EntityRef {
    return this.#value("world");
  }

  /** The first entity with this name, or else the one that the source calls so. */
  entity(name: string): EntityRef {
    return this.#value({ entity: name });
  }

  /** The entities whose names fit a pattern such as `lamp_*`, in order of creation. */
  find(pattern: string): EntityRef[] {
    return this.#value({ find: pattern });
  }

  /** Every entity, in order of creation. */
  entities(): EntityRef[] {
    return this.#value("entities");
  }

  /** The entity with this `id`. */
  byId(id: number): EntityRef {
    return this.#value({ by_id: id });
  }

  /** The level that the player is in, if this is a campaign. Ids start again in each. */
  currentLevel(): string | null {
    return this.#call("current_level");
  }

  /** Goes to one of `Level.levels` at once, as the statement `leave` would. */
  leave(level: string): void {
    this.#call({ leave: level });
  }

  /** An entity's state, such as `Fall.Bounce`. It is empty if its class has none. */
  state(entity: EntityRef): string {
    return this.#call({ state: writeEntity(entity) });
  }

  /** A key's value, by its name in Wire or else by its spelling in a map. Its type is taken on trust. */
  get<T extends Value = Value>(entity: EntityRef, key: string): T {
    return this.#value({ get: [writeEntity(entity), key] });
  }

  /** Assigns a key. */
  set(entity: EntityRef, key: string, value: Value): void {
    this.#call({ set: [writeEntity(entity), key, write(value)] });
  }

  /** A flag's value. Its type is taken on trust. */
  flag<T extends Value = Value>(name: string): T {
    return this.#value({ flag: name });
  }

  /** Assigns a flag. */
  setFlag(name: string, value: Value): void {
    this.#call({ set_flag: [name, write(value)] });
  }

  /** Turns `Host.tracing` on or off. */
  setTracing(isOn: boolean): void {
    this.#call({ set_tracing: isOn });
  }

  /** The level that is running. */
  level(): Level {
    return new Level(this.#call("level"));
  }

  /** Copies the whole state. */
  snapshot(): Snapshot {
    return new Snapshot(this.#call("snapshot"));
  }

  /** Goes back, or forward, to a snapshot of any simulation of the same level. */
  restore(snapshot: Snapshot): void {
    this.#call({ restore: snapshot });
  }

  /** The whole state as a file, which later releases and edited levels can load. */
  save(): Uint8Array {
    return requestBytes({ simulation: [this, "save"] }, this.#callbacks)[1];
  }

  /** Replaces the state with a save's. If the level has been edited since, it gives notes on what no longer fits. */
  load(save: Uint8Array | string, ifChanged: IfChanged = "Refuse"): string[] {
    return this.#call({ load: ifChanged }, toBytes(save));
  }

  /** Goes on in an edited level, as a save and a `load` would. */
  reload(edited: Level, ifChanged: IfChanged = "Refuse"): string[] {
    return this.#call({ reload: [edited, ifChanged] });
  }

  #call<T>(method: unknown, bytes?: Uint8Array): T {
    return request({ simulation: [this, method] }, this.#callbacks, bytes);
  }

  #value<T extends Value>(method: unknown): T {
    return read(this.#call(method)) as T;
  }
}
