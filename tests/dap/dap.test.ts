// Drives `tickwire dap` with VS Code's own test client. TICKWIRE names the command, and
// TICKWIRE_GAME the built example `live`.

import assert from "node:assert/strict";
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test, type TestContext } from "node:test";
import { DebugClient } from "@vscode/debugadapter-testsupport";
import type { DebugProtocol } from "@vscode/debugprotocol";

const tickwire: string = resolve(process.env.TICKWIRE ?? "../../target/debug/tickwire");
const gameProgram: string = resolve(process.env.TICKWIRE_GAME ?? "../../target/debug/examples/live");
const folder: string = realpathSync(mkdtempSync(join(tmpdir(), "tickwire-dap-")));
const env: NodeJS.ProcessEnv = { ...process.env, TICKWIRE_GAMES: join(folder, "games") };
const program: string = join(folder, "mill.wire");
const thread = { threadId: 1 };
after(() => rmSync(folder, { recursive: true }));

writeFileSync(
  program,
  `use std.logic
flag flour: int = 0
flag sacks: list<int> = [1, 2]
entity gate: Door { travel = 2t }
fn grind(grain: int) -> int {
    let meal = grain * 2
    return meal
}
entity mill {
    turns: int = 0
    every 5t {
        turns += 1
        flour += grind(turns)

        fire gate.Open
    }
}
OnSpawn {
    print "ready"
}
action Spill { flour = 0 }
`,
);

class Editor extends DebugClient {
  output: string = "";

  constructor() {
    super(tickwire, "dap", "tickwire", { cwd: folder, env });
    this.defaultTimeout = 60_000;
    this.on("output", (event: DebugProtocol.OutputEvent) => (this.output += event.body.output));
  }

  static async open(context: TestContext, how: string, args: object): Promise<Editor> {
    const editor = new Editor();
    await editor.start();
    context.after(() => editor.stop());
    assert.equal((await editor.initializeRequest()).body?.supportsStepBack, true);
    const initialized = once(editor, "initialized");
    await editor.send(how, args);
    await initialized;
    return editor;
  }

  async breakAt(...lines: number[]): Promise<DebugProtocol.Breakpoint[]> {
    const breakpoints = lines.map((line) => ({ line }));
    return (await this.setBreakpointsRequest({ source: { path: program }, breakpoints })).body.breakpoints;
  }

  /** Sends a request, and gives the reason and the line of the stop that follows. */
  async move(request: string, args: object = thread): Promise<string> {
    const [stopped] = await Promise.all([this.waitForEvent("stopped"), this.send(request, args)]);
    return `${stopped.body.reason} ${(await this.frames())[0].line}`;
  }

  async frames(): Promise<DebugProtocol.StackFrame[]> {
    return (await this.stackTraceRequest(thread)).body.stackFrames;
  }

  async value(expression: string, context: string = "watch"): Promise<string> {
    return (await this.evaluateRequest({ expression, context })).body.result;
  }

  async scope(name: string): Promise<number> {
    const { scopes } = (await this.scopesRequest({ frameId: 0 })).body;
    return scopes.find((scope) => scope.name === name)?.variablesReference ?? assert.fail(name);
  }

  async variables(variablesReference: number): Promise<Record<string, DebugProtocol.Variable>> {
    const { variables } = (await this.variablesRequest({ variablesReference })).body;
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }
}

async function startGame(context: TestContext): Promise<ChildProcess> {
  const game = spawn(gameProgram, ["mill.wire", "bug.replay"], { cwd: folder, env });
  context.after(() => game.kill());
  await once(game.stdout, "data");
  return game;
}

test("it steps over, into and out, and back again", async (context) => {
  const editor = await Editor.open(context, "launch", { program });
  await editor.breakAt(12);
  assert.equal(await editor.move("configurationDone"), "breakpoint 12");
  assert.equal((await editor.frames())[0].source?.path, program);
  assert.equal(await editor.move("next"), "step 13");
  assert.equal(await editor.move("stepIn"), "step 6");
  assert.equal((await editor.variables(await editor.scope("Locals"))).grain.value, "1");
  assert.equal(await editor.move("next"), "step 7");
  assert.deepEqual((await editor.frames()).map((frame) => frame.line), [7, 13, 0]);
  assert.equal((await editor.variables(await editor.scope("Locals"))).meal.value, "2");
  assert.equal(await editor.move("stepOut"), "step 15");
  assert.equal(await editor.value("flour"), "2");
  assert.equal(await editor.move("stepBack"), "step 13");
  assert.equal(await editor.value("flour"), "0");
  assert.equal(await editor.move("stepBack"), "step 12");
  assert.equal(await editor.value("turns"), "0");
  assert.equal(await editor.move("continue"), "breakpoint 12");
  assert.equal(await editor.move("continue"), "breakpoint 12");
  assert.equal(await editor.value("now"), "15t");
  assert.equal(await editor.move("reverseContinue"), "breakpoint 12");
  assert.deepEqual([await editor.value("now"), await editor.value("flour")], ["10t", "2"]);
  await editor.breakAt();
  assert.equal(await editor.move("reverseContinue"), "entry 0");
});

test("a breakpoint moves to a line that runs, and can stop the load", async (context) => {
  const editor = await Editor.open(context, "launch", { program, args: ["--set", "flour=7"] });
  const placed = await editor.breakAt(14, 19, 99);
  assert.deepEqual(placed.map((one) => one.verified && one.line), [15, 19, false]);
  assert.equal(await editor.move("configurationDone"), "breakpoint 19");
  assert.doesNotMatch(editor.output, /^ready/m);
  assert.equal(await editor.move("continue"), "breakpoint 15");
  assert.equal(editor.output.match(/^ready/gm)?.length, 1);
  assert.equal(await editor.value("flour"), "9");
});

test("a named breakpoint stops in a library, whose text is served", async (context) => {
  const editor = await Editor.open(context, "launch", { program });
  const breakpoints = [{ name: "gate.Open" }, { name: "gate.Opne" }];
  const placed = (await editor.setFunctionBreakpointsRequest({ breakpoints })).body.breakpoints;
  assert.deepEqual(placed.map((one) => one.verified), [true, false]);
  await editor.move("configurationDone");
  const [{ source, line }] = await editor.frames();
  const { content } = (await editor.sourceRequest({ sourceReference: source?.sourceReference ?? 0 })).body;
  assert.match(content.split("\n")[line - 1], /input Open/);
});

test("variables unfold and can be set, and the console is the prompt", async (context) => {
  const editor = await Editor.open(context, "launch", { program, stopOnEntry: true });
  assert.equal(await editor.move("configurationDone"), "entry 0");
  const { variablesReference } = (await editor.variables(await editor.scope("Flags"))).sacks;
  await editor.setVariableRequest({ variablesReference, name: "[1]", value: "40 + 2" });
  assert.equal(await editor.value("sacks"), "[1, 42]");
  const gate = (await editor.variables(await editor.scope("Entities"))).gate;
  await editor.setVariableRequest({ variablesReference: gate.variablesReference, name: "travel", value: "9t" });
  assert.equal((await editor.variables(gate.variablesReference)).travel.value, "9t");
  assert.match(await editor.value("tick 5; do Spill; why flour", "repl"), /the command `do Spill`/);
  await assert.rejects(editor.value("flower"), /flower/);
  const { targets } = (await editor.completionsRequest({ text: "do Sp", column: 6 })).body;
  assert.deepEqual(targets, [{ label: "Spill", length: 2 }]);
});

test("a run can be paused", async (context) => {
  const editor = await Editor.open(context, "launch", { program, stopOnEntry: true });
  await editor.move("configurationDone");
  const stopped = editor.waitForEvent("stopped");
  await Promise.all([editor.continueRequest(thread), editor.pauseRequest(thread)]);
  assert.equal((await stopped).body.reason, "pause");
});

test("a launch that cannot work says why", async (context) => {
  writeFileSync(join(folder, "bad.wire"), "entity gate: Dor { }");
  await assert.rejects(Editor.open(context, "launch", { program: "bad.wire" }), /no class `Dor`/);
  await assert.rejects(Editor.open(context, "attach", {}), /no game is listening/);
});

test("it debugs a running game, and then that game's recording", async (context) => {
  const game = await startGame(context);
  const editor = await Editor.open(context, "attach", { game: "mill" });
  const gameTick = (): string => spawnSync(tickwire, ["attach"], { input: "now", env, encoding: "utf8" }).stdout.trim();
  // The game runs on meanwhile.
  gameTick();
  await editor.breakAt(13);
  assert.equal(await editor.move("configurationDone"), "breakpoint 13");
  assert.equal(await editor.value("now"), gameTick());
  const turns = Number(await editor.value("turns"));
  assert.equal(await editor.move("stepIn"), "step 6");
  assert.equal(await editor.move("stepBack"), "step 13");
  assert.equal(await editor.move("continue"), "breakpoint 13");
  assert.equal(Number(await editor.value("turns")), turns + 1);
  assert.equal(await editor.move("next"), "step 15");
  await editor.move("evaluate", { expression: "flour = -1000000", context: "repl" });
  await editor.breakAt();
  await editor.continueRequest(thread);
  const gone = editor.waitForEvent("stopped");
  game.stdin?.end("\n");
  assert.equal((await gone).body.description, "the game has gone");

  const replay = await Editor.open(context, "launch", { program: "bug.replay" });
  await replay.setFunctionBreakpointsRequest({ breakpoints: [{ name: "flour < 0" }] });
  assert.match(await replay.move("configurationDone"), /^breakpoint/);
  assert.equal(await replay.value("flour"), "-1000000");
});
