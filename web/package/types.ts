// The plain data that goes in and comes out.

import type { EntityRef, Value } from "./values.js";

export type Game = "halflife" | "featureful" | "sven" | "quake";
export type Mode = "single" | "coop" | "deathmatch";

/** What to do about a handler that was waiting when the game was saved, if its code has changed. */
export type IfChanged = "Refuse" | "Drop";

/** What a host can change about a level. */
export interface Options {
  /** Other first values for flags: each a Wire constant, or bare text for a string. */
  flags?: Record<string, string | number | boolean>;
  /** For `random` and `chance`. */
  seed?: number | bigint;
  /** Ticks in a second, in place of the level's own. */
  tickrate?: number;
  /** The game whose classes a map uses. Without one it is detected. */
  game?: Game;
  mode?: Mode;
  /** Files that describe a mod's classes. */
  fgd?: string[];
  /** The folders whose files the level may `use`, besides its own. */
  roots?: string[];
  /** By the names in docs/limits.md, such as `steps_per_tick`. `Infinity` lifts one. */
  limits?: Record<string, number>;
}

/** The files that a level may `use`. */
export interface FileSystem {
  /** Gives `undefined` if there is no such file. There is no need to read more than `most` bytes. */
  read(path: string, most: number): Uint8Array | string | undefined;
  /** The names of the files in a folder. They serve only to suggest one for a level that is missing. */
  list?(folder: string): string[];
}

/** Lines and columns count from 1, and a column counts characters. */
export interface Location {
  file: string;
  line: number;
  column: number;
}

export interface Diagnostic {
  severity: "error" | "warning";
  /** Names the kind, such as `type-mismatch`. */
  code: string;
  message: string;
  hint: string | null;
  location: Location;
  /** Just after its last character. */
  end: Location;
  notes: { location: Location; text: string }[];
  /** The source at `location`, and then at each note. */
  excerpts: [before: string, piece: string, after: string][];
  kind: "Source" | "File" | "Unmet" | "Fault" | "Invariant";
  /** The limit that was met, if it is one that can be changed. */
  limit: string | null;
  /** For a finding in a map. */
  site: { entity: number; classname: string; key: string; value: string } | null;
}

export type EventKind =
  | {
      kind: "fire";
      target: string;
      byName: boolean;
      input: string;
      args: Value[];
      caller: EntityRef | null;
      activator: EntityRef | null;
      matches: EntityRef[];
    }
  | { kind: "emit"; entity: EntityRef; output: string; args: Value[] }
  | { kind: "set"; entity: EntityRef; key: string; old: Value; new: Value }
  | { kind: "state"; entity: EntityRef; old: string; new: string }
  | { kind: "spawn" | "remove"; entity: EntityRef; class: string }
  | { kind: "print"; text: string }
  | { kind: "host"; name: string; args: Value[] }
  | {
      kind: "fault";
      cause: "Code" | "Limit" | "Flood";
      limit: string | null;
      message: string;
      /** It starts at the code that faulted. A long one lacks `omitted` links in its middle. */
      chain: { entity: string; function: string }[];
      omitted: number;
    };

/** Something that has happened in a level: one line of its trace. */
export type Event = EventKind & {
  tick: number;
  /** Its cause is the last event of this tick that is one less deep, if there is one. */
  depth: number;
  /** In the words of a trace, such as `gate: Closed => Opening`. */
  description: string;
  /** For `Level.locate`. */
  span: unknown;
};

/** What came of some commands. */
export interface Output {
  events: { event: Event; location: Location | null; line: string }[];
  /** The lines of the answers, such as those of `why` and `show`. */
  answer: string[];
  /** The lines of both, in the order in which the prompt prints them. */
  text: string;
  stops: { number: number; tick: number; location: Location | null }[];
  /** Commands that failed, faults and broken invariants. */
  diagnostics: Diagnostic[];
  notes: string[];
  /** What `save` and `record` would write. Storing these is up to you. */
  files: Map<string, Uint8Array>;
}

export interface SearchOptions {
  /** Conditions in Wire, or names of the level's goals. If there are any, they replace its own. */
  goals?: string[];
  /** The ticks that pass in one step. */
  grain?: number;
  reduction?: "auto" | "slice" | "sets" | "none";
  maxStates?: number;
  /** In bytes. */
  maxMemory?: number;
}

export interface Progress {
  explored: number;
  found: number;
  /** In bytes. */
  memory: number;
}

/** One command on the way to a finding or a win. */
export interface Step {
  command: string;
  note: string | null;
  faults: string[];
}

/** A way to a goal. */
export interface Win {
  name: string;
  steps: Step[];
  /** Whether it is known that no fewer steps lead there. */
  isShortest: boolean;
  /** Whether wiring that is not modelled could change it. */
  isDoubted: boolean;
  /** The steps with what a scenario must expect of them. */
  script: string[];
}

/** Something that is wrong, with a way to it. */
export interface Finding extends Win {
  kind: "softlock" | "unreachable" | "invariant" | "fault";
  file: string | null;
  line: number | null;
  details: string[];
  /** As `tickwire verify` prints it. */
  text: string;
}

export interface Report {
  /** Only `proved` rules out a softlock, a broken invariant and a fault. */
  verdict: "proved" | "violated" | "inconclusive";
  states: number;
  stuckStates: number;
  findings: Finding[];
  wins: Win[];
  /** Why the search is not whole. */
  reasons: string[];
  unmodelled: { message: string; classname: string; key: string; value: string; file: string; line: number }[];
  grew: { name: string; values: number; place: string | null; keptFor: string | null }[];
  assumptions: string[];
  grain: number;
  ignoresWalls: boolean;
  reduction: "slice" | "sets" | "none";
  /** What follows the verdict, such as `41 states, 3 of them stuck`. */
  summary: string;
  /** As `tickwire verify` prints it. */
  text: string;
}
