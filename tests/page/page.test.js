// Drives the page of `tickwire view` in headless Chromium.
// TICKWIRE and CHROMIUM name the two programs. If SCREENSHOTS names a folder, pictures are saved there.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

/** @typedef {import("puppeteer-core").Page} Page */

const root = fileURLToPath(new URL("../..", import.meta.url));
const tickwire = resolve(root, process.env.TICKWIRE ?? "target/debug/tickwire");
const folder = mkdtempSync(join(tmpdir(), "tickwire-page-"));
// Chromium refuses to run as root, as it does in a container, with its sandbox on.
const args = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
const browser = await puppeteer.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const VAULT = ["examples/vault/vault.wire", "-e", "tick 11; hero.origin = (4, 0, 0); tick 189"];

/**
 * Declares a test of one page. It also fails on any script error, dialog or request.
 * @param {string} name
 * @param {string[]} viewArgs
 * @param {(page: Page) => Promise<void>} body
 */
function pageTest(name, viewArgs, body) {
  test(name, async () => {
    const file = join(folder, "run.html");
    execFileSync(tickwire, ["view", ...viewArgs, "-o", file], { cwd: root, stdio: "pipe" });
    const [page, url] = [await browser.newPage(), pathToFileURL(file).href];
    /** @type {string[]} */
    const mishaps = [];
    page.on("pageerror", (error) => mishaps.push(String(error)));
    page.on("console", (message) => mishaps.push(message.text()));
    page.on("request", (request) => request.url() === url || mishaps.push(request.url()));
    page.on("dialog", (dialog) => mishaps.push(dialog.message()) && dialog.dismiss());
    await page.setViewport({ width: 1360, height: 760 });
    await page.goto(url);
    await body(page);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
    await page.close();
    assert.deepEqual(mishaps, []);
  });
}

/**
 * @param {Page} page
 * @param {string} selector
 */
const texts = (page, selector) => page.$$eval(selector, (all) => all.map((element) => element.textContent));

/**
 * @param {Page} page
 * @param {import("puppeteer-core").KeyInput[]} keys
 */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** @param {Page} page */
const tick = (page) => page.$eval("input#tick", (slider) => slider.valueAsNumber);

/** @param {Page} page */
const viewBox = (page) => page.$eval("svg", ({ viewBox: { baseVal } }) => ({ x: baseVal.x, width: baseVal.width }));

/**
 * @param {Page} page
 * @param {string} name
 */
async function key(page, name) {
  const [names, values] = [await texts(page, "#details th"), await texts(page, "#details td")];
  return values[names.indexOf(name)];
}

pageTest("the timeline lights the wires that fire", VAULT, async (page) => {
  await press(page, "ArrowRight", "ArrowRight", "ArrowRight");
  assert.equal(await tick(page), 42);
  assert.deepEqual(await texts(page, ".edge.lit text:first-of-type"), ["OnTriggerEnter → Open"]);
  await press(page, "ArrowRight");
  assert.deepEqual((await texts(page, ".edge.lit text")).sort(), ["OnOpened", "OnOpened → Use", "health Add 25"]);
  await page.click("#tick");
  assert.ok(Math.abs((await tick(page)) - 100) <= 2);
  assert.deepEqual(await texts(page, ".edge.lit"), []);
  assert.ok((await texts(page, ".status")).includes("Opening"));
});

pageTest("a click shows the keys at that tick", VAULT, async (page) => {
  await page.click(".node text::-p-text(crate)");
  assert.equal(await key(page, "health"), "40");
  await press(page, "End");
  assert.equal(await key(page, "health"), "65");
});

pageTest("an event shows its causes across delays", VAULT, async (page) => {
  await page.click("#events ::-p-text(crate.health)");
  assert.deepEqual(await texts(page, "#details .row span"), [
    "> hero.origin = (4, 0, 0)",
    "hero.origin: (0, 0, 0) => (4, 0, 0)",
    "plate OnTriggerEnter(hero)",
    "plate -> gate.Open",
    "gate: Closed => Opening",
    "gate: Opening => Opened",
    "gate OnOpened",
    "gate -> heal.Use(Toggle)",
    "crate.health: 40 => 65",
  ]);
  assert.equal((await texts(page, ".edge.cause")).length, 3);
});

pageTest("the keyboard searches, plays and reaches the nodes", VAULT, async (page) => {
  await press(page, "/");
  await page.keyboard.type("HER");
  await press(page, "Enter");
  assert.deepEqual(await texts(page, "#details h2"), ["hero"]);
  await press(page, "Space");
  await page.waitForFunction(() => document.querySelector("#details")?.textContent?.includes("(4, 0, 0)"));
  await press(page, "Home", "ArrowDown");
  assert.equal(await tick(page), 11);
  for (let tabs = 0; tabs < 9 && !(await page.$(".node:focus")); tabs++) await press(page, "Tab");
  await press(page, "Enter");
  assert.deepEqual(await texts(page, "#details h2"), ["plate"]);
});

pageTest("the graph pans and zooms", VAULT, async (page) => {
  const whole = await viewBox(page);
  await page.mouse.move(400, 600);
  await page.mouse.down();
  await page.mouse.move(300, 600);
  await page.mouse.up();
  assert.ok((await viewBox(page)).x > whole.x + 50);
  await page.mouse.wheel({ deltaY: -200 });
  await press(page, "+");
  assert.ok((await viewBox(page)).width < whole.width);
  await press(page, "0");
  assert.deepEqual(await viewBox(page), whole);
});

pageTest("a scenario opens, in light and dark", ["examples/lockdown/escape.test.yaml"], async (page) => {
  for (const [value, paper] of [["light", "rgb(255, 255, 255)"], ["dark", "rgb(13, 17, 23)"]]) {
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value }]);
    assert.equal(await page.$eval("body", (body) => getComputedStyle(body).backgroundColor), paper);
    assert.equal(await page.$eval(".paper", (rect) => getComputedStyle(rect).fill), paper);
  }
  await page.click("#events ::-p-text(blast_door.Use)");
  assert.ok((await texts(page, ".edge.lit text")).includes("after 0.5s"));
});

const WALK = ["tests/rooms/ways.wire", "--rooms", "-e", "tick 5; do Walk(cellar); tick 20; do Walk(hall); tick 20; do gate.Push"];

pageTest("the floor plan follows the player", WALK, async (page) => {
  const room = () => texts(page, ".node.here text:first-of-type");
  assert.deepEqual([await room(), await texts(page, ".edge.here")], [["hall"], []]);
  await press(page, "ArrowRight");
  assert.deepEqual([await room(), await texts(page, ".edge.here")], [["hall"], ["takes 2s"]]);
  await press(page, "End");
  assert.deepEqual([await room(), await texts(page, ".edge.here")], [["hall"], []]);
  assert.ok((await texts(page, ".edge .status")).includes("Opening"));
  await page.click(".edge text::-p-text(by_hand)");
  assert.equal(await key(page, "by_hand"), "true");
});

pageTest("names stay text", ["tests/graph/names.wire"], async (page) => {
  await press(page, "/");
  await page.keyboard.type("<img");
  await press(page, "Enter");
  assert.deepEqual(await texts(page, "#details h2"), ["</script><img src=x onerror=alert(1)>"]);
  assert.equal(await page.$("img"), null);
});

const BOXES = ["tests/graph/boxes.wire", "-e", "tick; fire north.lever.Press; tick 200"];

/**
 * The first line of each drawing that takes up room.
 * @param {Page} page
 * @param {string} selector
 */
const shown = (page, selector) =>
  page.$$eval(selector, (all) =>
    all.filter((one) => one.getBoundingClientRect().width > 0).map((one) => one.querySelector("text")?.textContent).sort(),
  );

pageTest("boxes start open", BOXES, async (page) => {
  assert.deepEqual(await shown(page, ".box .open"), ["crypt: module", "north: Gatehouse", "torch: Torch ×3"]);
  assert.deepEqual(await shown(page, ".box .tag"), []);
});

pageTest("a click folds a box, and its wires end at it", BOXES, async (page) => {
  const nodes = await shown(page, ".node");
  await page.click(".box .open text::-p-text(torch)");
  assert.deepEqual(await shown(page, ".box .tag"), ["torch"]);
  assert.deepEqual(await shown(page, ".node"), nodes.filter((title) => !title?.startsWith("torch")));
  const gaps = await page.$eval(".box.shut", (box) => {
    const tag = /** @type {SVGRectElement} */ (box.querySelector(".tag rect"));
    const paths = document.querySelectorAll(`[data-ends$=",${box.getAttribute("data-box")}"] path`);
    return [.../** @type {NodeListOf<SVGPathElement>} */ (paths)].map((path) =>
      Math.round(Math.abs(path.getPointAtLength(path.getTotalLength()).x - tag.x.baseVal.value)),
    );
  });
  assert.deepEqual(gaps, [0, 0, 0]);
});

pageTest("the keyboard folds boxes, and the search opens them", BOXES, async (page) => {
  const nodes = await shown(page, ".node");
  for (let tabs = 0; tabs < 20 && !(await page.$(".box:focus")); tabs++) await press(page, "Tab");
  await press(page, "Enter");
  assert.equal((await shown(page, ".box .tag")).length, 1);
  await press(page, "f");
  assert.deepEqual(await shown(page, ".node"), nodes);
  await press(page, "F");
  assert.deepEqual(await shown(page, ".box .tag"), ["crypt", "north", "torch"]);
  await press(page, "ArrowRight");
  assert.deepEqual(await shown(page, ".box.lit .tag"), ["north"]);
  await press(page, "/");
  await page.keyboard.type("crypt.gate");
  await press(page, "Enter");
  assert.deepEqual(await shown(page, ".box .tag"), ["north", "torch"]);
});
