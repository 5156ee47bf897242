// A game of one corridor. Its logic is in level.wire.

import { Host, init, Level, Simulation, Vec3 } from "tickwire";

const SCALE = 50;
const STEP = 0.1;

const pen = /** @type {CanvasRenderingContext2D} */ (document.querySelector("canvas")?.getContext("2d"));
/** @param {string} text */
const say = (text) => document.querySelector("p")?.replaceChildren(text);

await init();
const level = Level.fromText(await (await fetch("level.wire")).text());
const host = new Host()
  .function("say(text: string)", (call) => say(call.arg(0)))
  .onEvent((event) => say(event.description));
const simulation = Simulation.start(level, host);
const [hero, gate] = [simulation.entity("hero"), simulation.entity("gate")];

/** @param {import("tickwire").EntityRef} entity */
const placeOf = (entity) => /** @type {Vec3} */ (simulation.get(entity, "origin")).x;

const held = new Set();
addEventListener("keydown", ({ key }) => held.add(key));
addEventListener("keyup", ({ key }) => held.delete(key));

function tick() {
  const way = Number(held.has("ArrowRight")) - Number(held.has("ArrowLeft"));
  const x = Math.min(11.5, Math.max(0.5, placeOf(hero) + way * STEP));
  const gap = way * (placeOf(gate) - x);
  const bumps = simulation.state(gate) !== "Opened" && gap > 0 && gap < 0.6;
  if (!bumps) simulation.set(hero, "origin", new Vec3(x, 0, 0));
  simulation.tick();
}

function draw() {
  const colours = new Map([["hero", "royalblue"], ["plate", "silver"], ["gem", "deeppink"]]);
  colours.set("gate", simulation.state(gate) === "Opened" ? "linen" : "sienna");
  pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
  for (const entity of simulation.entities().reverse()) {
    pen.fillStyle = colours.get(entity.label) ?? "transparent";
    pen.fillRect(placeOf(entity) * SCALE - 15, 35, 30, 30);
  }
}

say("Walk with the arrow keys.");
setInterval(() => {
  tick();
  draw();
}, 1000 / level.tickrate());
