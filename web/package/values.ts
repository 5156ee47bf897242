// Wire's values in JavaScript, and the JSON in which they cross to crates/wasm/src/values.rs.

import { TickwireError } from "./error.js";

export class Vec3 {
  constructor(
    readonly x: number,
    readonly y: number,
    readonly z: number,
  ) {}
}

/** One entity, by its id, so it outlasts a save. Compare two by `id`. */
export class EntityRef {
  constructor(
    /** Its place in the order of creation; `world` is 0. */
    readonly id: number,
    /** Its name, or `classname#id` if it has none. */
    readonly label: string,
  ) {}

  toString(): string {
    return this.label;
  }
}

export class Sphere {
  constructor(readonly radius: number) {}
}

export class Box {
  constructor(
    readonly mins: Vec3,
    readonly maxs: Vec3,
  ) {}
}

/** A reference to the bool flag of this name. */
export class FlagRef {
  constructor(readonly name: string) {}
}

/**
 * `none` is null. A time is its ticks, an enum its name, bits their number, and a struct a plain
 * object. An int is a bigint only if a number cannot hold it exactly.
 */
export type Value =
  | null
  | boolean
  | number
  | bigint
  | string
  | Vec3
  | EntityRef
  | Sphere
  | Box
  | FlagRef
  | Value[]
  | Map<Value, Value>
  | { [field: string]: Value };

const float = (number: number) => (Object.is(number, -0) ? "-0" : String(number));
const axes = ({ x, y, z }: Vec3) => [x, y, z].map(float);

export function writeEntity(entity: EntityRef): unknown {
  if (entity instanceof EntityRef) return [entity.id, entity.label];
  throw new TickwireError("Usage", `${String(entity)} is no EntityRef; \`Simulation.entity\` gives one`);
}

export function write(value: Value): unknown {
  if (value === null) return "none";
  switch (typeof value) {
    case "boolean":
      return { bool: value };
    case "number":
      // The library takes an int wherever it takes a float.
      return Number.isSafeInteger(value) && !Object.is(value, -0) ? { int: value } : { float: float(value) };
    case "bigint":
      return { big_int: String(value) };
    case "string":
      return { text: value };
  }
  if (value instanceof Vec3) return { vec3: axes(value) };
  if (value instanceof EntityRef) return { entity: writeEntity(value) };
  if (value instanceof Sphere) return { sphere: float(value.radius) };
  if (value instanceof Box) return { box: [axes(value.mins), axes(value.maxs)] };
  if (value instanceof FlagRef) return { flag: value.name };
  if (Array.isArray(value)) return { list: Array.from(value, write) };
  if (value instanceof Map) return { map: Array.from(value, (pair) => pair.map(write)) };
  if (typeof value !== "object" || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    throw new TickwireError("Value", `${String(value)} is no Wire value`);
  }
  return { struct: Object.entries(value).map(([name, field]) => [name, write(field)]) };
}

type Axes = [number, number, number];

export type Written =
  | null
  | boolean
  | number
  | string
  | Written[]
  | { int: string }
  | { vec3: Axes }
  | { entity: [number, string] }
  | { sphere: number }
  | { box: [Axes, Axes] }
  | { flag: string }
  | { struct: [string, Written][] }
  | { map: [Written, Written][] };

export function read(value: Written): Value {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(read);
  if ("int" in value) return BigInt(value.int);
  if ("vec3" in value) return new Vec3(...value.vec3);
  if ("entity" in value) return new EntityRef(...value.entity);
  if ("sphere" in value) return new Sphere(value.sphere);
  if ("box" in value) return new Box(new Vec3(...value.box[0]), new Vec3(...value.box[1]));
  if ("flag" in value) return new FlagRef(value.flag);
  if ("map" in value) return new Map(value.map.map(([key, item]) => [read(key), read(item)]));
  return Object.fromEntries(value.struct.map(([name, field]) => [name, read(field)]));
}
