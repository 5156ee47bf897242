// The package as a game or an editor calls it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Box, EntityRef, Fire, FlagRef, Host, init, Level, MemoryFiles, Simulation, Vec3 } from "tickwire";
import { CheckedLevel, Debugger, FolderLints, format, libraries, verify } from "tickwire/tools";
import { root } from "./support.js";

await init();

const GATE = `use std.logic
flag coins: int = 0
entity gate: Door { travel = 3t; OnOpened { coins += 1 } }
action Pay(amount: int) if coins >= amount { coins -= amount }
action Knock { fire gate.Open }
`;

/** @param {string} source */
const start = (source, host = new Host()) => Simulation.start(Level.fromText(source), host);

/** A host that keeps what it hears. */
function listening() {
  /** @type {import("tickwire").Event[]} */
  const events = [];
  return { events, host: new Host().onEvent((event) => events.push(event)) };
}

test("the examples in the manual print what they say", () => {
  const blocks = [...readFileSync(join(root, "docs/web.md"), "utf8").matchAll(/```js\n(.*?)```/gs)];
  assert.equal(blocks.length, 2);
  for (const [, input] of blocks) {
    const printed = execFileSync(process.execPath, ["--input-type=module"], { input, cwd: join(root, "web"), encoding: "utf8" });
    assert.equal(printed, [...input.matchAll(/\/\/ prints: (.*\n)/g)].map((found) => found[1]).join(""));
  }
});

test("a simulation can be read, rewound and reloaded", () => {
  const game = start(GATE);
  const gate = game.entity("gate");
  assert.deepEqual([game.entities(), game.find("ga*")], [[game.world(), game.byId(1)], [new EntityRef(1, "gate")]]);
  const [before, saved] = [game.snapshot(), game.save()];
  game.fire(new Fire(gate, "Open"));
  while (!game.isIdle()) game.tick();
  assert.deepEqual([game.now(), game.state(gate), game.flag("coins")], [3, "Opened", 1]);

  assert.deepEqual(game.reload(Level.fromText(`${GATE}flag fresh = true`)), []);
  assert.deepEqual([game.flag("coins"), game.flag("fresh"), game.level().tickrate()], [1, true, 60]);
  assert.throws(() => game.restore(before), { kind: "Save" });
  const after = game.snapshot();
  game.load(saved);
  assert.equal(game.state(gate), "Closed");
  game.restore(after);
  assert.equal(game.state(gate), "Opened");
  assert.throws(() => game.load("junk"), { kind: "Save", message: "this is not a Tickwire save" });
});

test("values keep every bit, and wrong ones change nothing", () => {
  const game = start(`struct Pair { a: int, b: string }
    flag lit
    entity e { n: int; x: float; at: vec3; pair: Pair; which: flag; table: map<int, list<float>> }`);
  const entity = game.entity("e");
  /** @type {[string, import("tickwire").Value][]} */
  const kept = [
    ["n", -(2n ** 63n)], ["n", Number.MAX_SAFE_INTEGER], ["x", 5e-324], ["x", 1e300], ["x", -0], ["x", 0.1 + 0.2],
    ["at", new Vec3(1, -0.1, 1e21)], ["pair", { b: "🗝", a: 1 }], ["which", new FlagRef("lit")],
    ["table", new Map([[2, [0.5]], [1, []]])], ["shape", new Box(new Vec3(0, 0, 0), new Vec3(1, 2, 3))],
  ];
  for (const [key, value] of kept) {
    game.set(entity, key, value);
    assert.deepEqual(game.get(entity, key), value);
  }
  const before = game.save();
  /** @type {[string, unknown][]} */
  const wrong = [
    ["n", 0.5], ["n", 2n ** 63n], ["n", "1"], ["n", undefined], ["x", NaN], ["x", Infinity], ["x", new Date()],
    ["at", new Vec3(NaN, 0, 0)], ["at", { x: 1, y: 2, z: 3 }], ["pair", { a: 1, bee: "" }], ["pair", { a: 1 }], ["nn", 1],
  ];
  for (const [key, value] of wrong) {
    assert.throws(() => game.set(entity, key, /** @type {never} */ (value)), { name: "TickwireError" }, `${key} = ${value}`);
  }
  assert.throws(() => game.state(new EntityRef(2 ** 32 - 1, "nobody")), { kind: "NotFound" });
  assert.deepEqual(game.save(), before);
});

test("options and files reach the level", () => {
  const files = new MemoryFiles([["a/main.wire", 'use "../coins.wire"'], ["coins.wire", "flag coins: int = 0"]]);
  const level = Level.load("a/main.wire", { roots: ["."], flags: { coins: 5 }, tickrate: 20, limits: { entities: Infinity } }, files);
  assert.deepEqual([level.paths(), level.tickrate(), Simulation.start(level).flag("coins")], [[...files.keys()], 20, 5]);
  assert.throws(() => Level.load("a/main.wire", {}, files), { kind: "Invalid" });
  assert.throws(() => Level.load("b.wire", {}, files), { kind: "Unreadable", message: /no such file/ });
  assert.throws(() => Level.load("b.wire", {}, { read: () => assert.fail("torn") }), { kind: "Unreadable", message: /torn/ });
  assert.throws(() => Level.fromText("", { seed: -1 }), { kind: "Options" });
  assert.throws(() => Level.fromText("", { limits: { steps: 1 } }), { kind: "Options" });
  assert.throws(() => Level.fromText("", /** @type {never} */ ({ sead: 1 })), { kind: "Usage", message: /sead/ });
});

test("a campaign goes from level to level", () => {
  const files = new MemoryFiles([["town.wire", 'action Go { leave "cave.wire" }'], ["cave.wire", "entity bat { }"]]);
  const level = Level.load("town.wire", {}, files);
  const game = Simulation.start(level);
  game.leave(level.levels()[1]);
  assert.deepEqual([game.currentLevel(), game.find("bat").length], [level.levels()[1], 1]);
  assert.match(CheckedLevel.load("town.wire", {}, files).levels().dot(), /cave/);
  assert.throws(() => Level.fromBytes("a.wire", 'action Go { leave "cavve.wire" }', {}, files), { message: /did you mean.*cave/ });
});

test("events have their fields and their place", () => {
  const { events, host } = listening();
  const level = Level.fromText(GATE);
  const game = Simulation.start(level, host);
  game.fire(new Fire("gate", "Open"));
  assert.equal(events.length, 0);
  game.setTracing(true);
  for (let tick = 0; tick < 3; tick++) game.tick();
  assert.deepEqual(events.map(({ kind }) => kind), ["state", "emit", "set"]);
  const { span, ...set } = events[2];
  const description = "coins: 0 => 1";
  assert.deepEqual(set, { kind: "set", tick: 3, depth: 2, entity: game.world(), key: "coins", old: 0, new: 1, description });
  assert.deepEqual(level.locate({ ...set, span }), { file: "level.wire", line: 3, column: 45 });
});

test("a callback that goes wrong leaves the simulation whole", () => {
  const { host, events } = listening();
  const source = `host fn peek()
    host fn count() -> int { return 0 }
    input Peek { peek() }
    input Count { print count() }`;
  host.function("peek()", () => game.now()).function("count() -> int", async () => 1);
  const game = start(source, host);
  for (const input of ["Peek", "Count"]) game.fire(new Fire(game.world(), input));
  assert.match(events[0].description, /^fault: host fn `peek`: Tickwire cannot be called from inside a callback/);
  assert.match(events[1].description, /^fault: host fn `count`: \[object Promise\] is no Wire value/);
  assert.throws(() => start(source), { kind: "Host", message: /needs `host fn peek\(\)`/ });

  const loud = start('flag n: int = 0\nOnTick { print "a"; n += 1 }', new Host().onEvent(() => assert.fail("deaf")));
  assert.throws(() => loud.tick(), { message: "deaf" });
  assert.equal(loud.flag("n"), 1);
  loud.free();
  assert.throws(() => loud.tick(), { kind: "Usage", message: /freed/ });
});

test("a second init leaves a game running", async () => {
  const game = start(GATE);
  await init();
  game.tick();
  assert.equal(game.now(), 1);
});

test("an endless loop is a fault", () => {
  const { events, host } = listening();
  Simulation.start(Level.fromText("OnSpawn { while true { } }", { limits: { steps_per_tick: 1000 } }), host);
  assert.deepEqual(events.map((event) => event.kind === "fault" && [event.cause, event.limit]), [["Limit", "steps_per_tick"]]);
});

test("the tools check, draw, format and export", () => {
  const [found] = CheckedLevel.fromText("// 🗝\nentity gate: Dor { }").diagnostics();
  assert.deepEqual([found.severity, found.location, found.end.column], ["error", { file: "level.wire", line: 2, column: 14 }, 17]);
  assert.deepEqual(found.excerpts[0], ["entity gate: ", "Dor", " { }"]);
  const checked = CheckedLevel.fromText(GATE);
  assert.match(checked.states("Door").mermaid(), /Opening/);
  assert.match(checked.wiring(["gate"], 1).dot(), /digraph/);
  assert.equal(format("flag  coins:int=0"), "flag coins: int = 0\n");
  assert.ok(libraries().includes("std.logic"));

  const text = '{\n"classname" "worldspawn"\n}\n{\n"classname" "trigger_changelevel"\n"map" "b"\n"landmark" "x"\n}\n';
  const map = CheckedLevel.fromBytes("a.ent", text);
  assert.deepEqual(map.detectedGame(), { map: "a.ent", game: "halflife" });
  const imported = CheckedLevel.fromBytes("a.wire", map.import().bytes);
  assert.equal(Buffer.from(imported.export().bytes).toString(), text);
  const folder = new FolderLints();
  folder.add(map);
  folder.add(CheckedLevel.fromBytes("b.ent", '{\n"classname" "worldspawn"\n}\n'));
  assert.match(JSON.stringify(folder.reports()), /landmark/);
});

test("a debugger stops, goes back, saves and calls its host once", () => {
  let chimes = 0;
  const source = `${GATE}host fn chime()\nevery 10t { chime() }`;
  const [prompt] = Debugger.withHost(Level.fromText(source), new Host().function("chime()", () => chimes++));
  assert.deepEqual(prompt.actions(), ["Pay(...)", "Knock"]);
  assert.deepEqual(prompt.complete('print "é" + coi'), [12, ["coins"]]);
  assert.equal(prompt.execute("break coins == 1; do Knock; tick 30").stops[0].tick, 3);
  assert.equal(prompt.location()?.file, "level.wire");
  const { files } = prompt.execute("delete all; continue; back 15; seek 30; save a.save");
  assert.deepEqual([chimes, prompt.evaluate("coins")], [3, 1]);
  prompt.execute("restart; load a.save", new MemoryFiles(files));
  assert.equal(prompt.now(), 30);
  prompt.executeUntil("tick 1000000", undefined, () => chimes > 10);
  assert.ok(prompt.now() < 1000);
  assert.match(prompt.page(CheckedLevel.fromText(source).wiring()), /^<!doctype html>/);
});

test("a search can be cut short", () => {
  const level = Level.fromText("flag n: int = 0\naction Add if n < 1000000 { n += 1 }\ngoal done: n == 1000000");
  const report = verify(level, { maxStates: 2_000_000 }, ({ found }) => found > 100);
  assert.equal(report.verdict, "inconclusive");
  assert.ok(report.states < 100_000);
});

test("a level that is too deep is an error, and the next one works", () => {
  const earlier = start(GATE);
  const source = `flag n: int = 0\nOnSpawn {${" if n < 1 {".repeat(990)} n = n${" + n".repeat(4900)} ${"}".repeat(990)} }`;
  assert.throws(() => Level.fromText(source, { limits: { nesting: 1000, operators: 5000 } }), { kind: "Crashed", message: /too deep/ });
  assert.throws(() => earlier.tick(), { kind: "Crashed", message: /earlier crash/ });
  assert.equal(start(GATE).flag("coins"), 0);
});
