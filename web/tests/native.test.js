// WebAssembly must do, bit for bit, what the native library does.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Fire, Host, init, Level, Simulation, Vec3 } from "tickwire";
import * as tools from "tickwire/tools";
import { native, root } from "./support.js";

await init();

/** @type {import("tickwire").FileSystem} */
const disk = { read: (path) => (existsSync(join(root, path)) ? readFileSync(join(root, path)) : undefined) };
const shared = (/** @type {string} */ name) => readFileSync(join(root, "tests/bindings", name), "utf8");

test("the level that every binding plays gives the same trace and save", () => {
  /** @type {string[]} */
  const lines = [];
  const host = new Host()
    .function("divide(a: float, n: int) -> float", ({ args: [a, n] }) => Number(a) / Number(n))
    .function("echo(text: string) -> string", (call) => call.arg(0))
    .function("knock(who: Entity)", (call) => call.queue(new Fire(call.arg(0), "Ring").arg(7).by(call.arg(0))))
    .function("refuse()", () => assert.fail("no luck"))
    .onEvent(({ tick, depth, description }) => lines.push(`${tick} ${depth} ${description}\n`))
    .tracing();
  const level = Level.fromText(shared("level.wire"), { seed: 7 });
  let game = Simulation.start(level, host);
  /** @type {Record<string, (...words: string[]) => void>} */
  const inputs = {
    tick: (count) => Array.from({ length: Number(count) }, () => game.tick()),
    move: (name, x, y, z) => game.set(game.entity(name), "origin", new Vec3(Number(x), Number(y), Number(z))),
    flag: (name, value) => game.setFlag(name, Number(value)),
    copy: (from, key, to) => game.set(game.entity(to), key, game.get(game.entity(from), key)),
    fire: (name, input, ...args) => game.fire(args.reduce((fire, arg) => fire.arg(Number(arg)), new Fire(name, input))),
    perform: (action, arg) => lines.push(game.perform(game.world(), action, [Number(arg)]) ? "allowed\n" : "refused\n"),
    save: () => assert.equal(Buffer.from(game.save()).toString(), shared("expected.save")),
    resume: () => ([game] = Simulation.resume(level, host, shared("expected.save"))),
  };
  for (const [verb, ...words] of shared("inputs.txt").trim().split("\n").map((line) => line.split(" "))) inputs[verb](...words);
  assert.equal(lines.join(""), shared("expected.trace"));
});

test("the examples' scenarios give their golden traces", () => {
  const all = readdirSync(join(root, "examples"), { recursive: true, encoding: "utf8" });
  const traces = all.filter((path) => path.endsWith(".trace"));
  assert.ok(traces.length > 40);
  for (const trace of traces) {
    const { passed, output } = tools.test(`examples/${trace.replace(/\.trace$/, ".test.yaml")}`, {}, disk);
    assert.equal(output.text, readFileSync(join(root, "examples", trace), "utf8"), trace);
    assert.ok(passed, trace);
  }
});

test("a save goes to the command and back, in the middle of a fall", (context) => {
  const folder = mkdtempSync(join(tmpdir(), "tickwire-web-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const [path, there, back] = ["examples/snowpeak_lock/snowpeak_lock.wire", join(folder, "a.save"), join(folder, "b.save")];
  const level = Level.load(path, {}, disk);
  const host = new Host().function("animate(clip: string)", () => {});
  const game = Simulation.start(level, host);
  for (const action of ["TakeKey", "TryDoor"]) assert.ok(game.perform(game.world(), action));
  const run = (/** @type {Simulation} */ simulation, /** @type {number} */ to) => {
    while (simulation.now() < to) simulation.tick();
    return Buffer.from(simulation.save()).toString();
  };
  writeFileSync(there, run(game, 22));
  native("run", path, "-e", `load "${there}"; tick 5; save "${back}"`);
  assert.equal(readFileSync(back, "utf8"), run(game, 27));

  const [resumed, notes] = Simulation.resume(level, host, readFileSync(back));
  assert.deepEqual([notes, run(resumed, 60)], [[], run(game, 60)]);
  assert.equal(resumed.flag("through"), true);
});

test("the tools give what the command prints", () => {
  const [dungeon, map] = ["examples/dungeon/dungeon.wire", "examples/lockdown/lockdown.map"];
  assert.equal(tools.CheckedLevel.load(dungeon, {}, disk).wiring().svg(), native("graph", dungeon));
  assert.equal(`${tools.verify(Level.load(dungeon, {}, disk)).text}\n`, native("verify", dungeon));
  assert.equal(Buffer.from(tools.CheckedLevel.load(map, {}, disk).import().bytes).toString(), native("import", map));
  assert.equal(Buffer.from(tools.reference("std.logic").bytes).toString(), native("doc", "std.logic"));
});
