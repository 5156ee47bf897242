// The playground and the example game, as a user meets them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pageTest, sees, site, textOf } from "./browser.js";
import { root } from "./support.js";

/** @typedef {import("./browser.js").Page} Page */
/** @typedef {import("puppeteer-core").KeyInput} Key */

/** @type {(page: Page, held: Key, key: Key) => Promise<void>} */
async function chord(page, held, key) {
  await page.keyboard.down(held);
  await page.keyboard.press(key);
  await page.keyboard.up(held);
}

/** Replaces the open file. @type {(page: Page, text: string) => Promise<void>} */
async function write(page, text) {
  await page.waitForSelector("#files button");
  await page.focus(".cm-content");
  await chord(page, "Control", "a");
  await page.$eval(".cm-content", (editor, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
}

/** @type {(page: Page, command: string) => Promise<void>} */
async function enter(page, command) {
  await page.focus("#command");
  await page.keyboard.sendCharacter(command);
  await page.keyboard.press("Enter");
}

/** @type {(page: Page, name: string, bytes: Uint8Array) => Promise<void>} */
async function drop(page, name, bytes) {
  await page.$eval(".cm-content", (target, name, bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
    target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, name, [...bytes]);
}

/** Drags the slider from its end to so far along. @type {(page: Page, share: number) => Promise<void>} */
async function scrub(page, share) {
  const { x, y, width, height } = await page.$eval("#tick", (slider) => slider.getBoundingClientRect().toJSON());
  await page.mouse.move(x + width - 8, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + 8 + (width - 16) * share, y + height / 2, { steps: 4 });
  await page.mouse.up();
}

/** @type {(page: Page) => Promise<string>} */
async function share(page) {
  await page.click("#share");
  await page.waitForSelector("#sharing[open]");
  await page.keyboard.press("Escape");
  return page.$eval("input#link", (field) => field.value);
}

const focused = (/** @type {Page} */ page) => page.evaluate(() => document.activeElement?.id || document.activeElement?.classList[0]);

pageTest("a level is played, scrubbed and asked why", async (page) => {
  await sees(page, "#actions", /^slot.Pay$/);
  assert.ok(await page.evaluate(() => document.body.scrollHeight <= innerHeight && document.body.scrollWidth <= innerWidth));
  assert.deepEqual([await textOf(page, ".wire-keyword"), await textOf(page, ".wire-entity-name-tag")], ["use", "OnPaid"]);
  await page.click("#actions button");
  // Time runs by itself until the gate has opened and shut.
  await sees(page, "#no-actions", /No action is possible\./);
  await sees(page, "#play", /Play/);

  await scrub(page, 0.4);
  await sees(page, "#clock", /^tick 20 /);
  await sees(page, "#actions", /^Leave$/);
  await enter(page, "why gate.state");
  await sees(page, "#log", /gate is in Opened.*the command `do slot.Pay`/);
  assert.match(await textOf(page, "#events .future"), /gate.Close/);

  await page.click("#actions button");
  await sees(page, "#events", /20escaped: false => true/);
  await page.click("::-p-xpath(//*[@data-node][contains(., 'spring')])");
  await sees(page, "#details", /Relay #/);
});

pageTest("a softlock is found, played, mended and proved, by keyboard", async (page) => {
  await sees(page, "#actions", /Pay/);
  await chord(page, "Control", "Enter");
  await sees(page, "#verdict", /^violated/);
  const stops = [];
  for (let pane = 0; pane < 6; pane++) {
    await page.keyboard.press("F6");
    stops.push(await focused(page));
  }
  assert.deepEqual(stops, ["levels", "cm-content", "fit", "action", "tick", "verify-tab"]);
  for (const key of /** @type {Key[]} */ (["Tab", "Tab", "Enter"])) await page.keyboard.press(key);
  await sees(page, "#banner", /^softlock: goal escape/);
  await sees(page, "#events .now", /do slot.Pay/);
  await page.keyboard.press("End");
  await page.keyboard.press("ArrowUp");
  await sees(page, "#details", /^Causes.*do slot.Pay.*gate.Close/);

  await write(page, readFileSync(join(root, "web/playground/welcome.wire"), "utf8").replace("// OnPaid", "OnPaid"));
  assert.equal(await textOf(page, "#report"), "");
  await chord(page, "Control", "Enter");
  await sees(page, "#verdict", /^proved/);
});

pageTest("errors show as they are typed, in any file", async (page) => {
  await page.select("#levels", "example:temple");
  await sees(page, "#actions", /Walk/);
  await page.click("#files button:nth-child(2)");
  await page.focus(".cm-content");
  await page.keyboard.type('const KEY = "🗝" + nothing\n');
  await sees(page, ".cm-lintRange-error", /^nothing$/);
  await sees(page, "#banner", /last version that ran/);
  await page.click("#files button");
  await page.locator("#problems button").click();
  assert.equal(await textOf(page, "#files [aria-current=true]"), "common.wire");
  await page.keyboard.press("Backspace");
  await page.keyboard.type('"x"');
  await sees(page, "#summary", /^No problems$/);
  await page.waitForSelector("#banner[hidden]");
  await page.waitForSelector("#stage .node.here");
  await page.select("#view", "wiring");
  await page.locator("#fold").click();
  await page.waitForSelector("#stage .box.shut");
});

pageTest("the graph is enlarged until something else is needed", async (page) => {
  const width = () => page.$eval("#picture", (picture) => picture.clientWidth);
  await write(page, 'class Lever { action Pull { } }\nOnSpawn { spawn Lever { } }');
  await sees(page, "#actions", /^Lever#1.Pull$/);
  await page.focus("#fit");
  await page.keyboard.press("f");
  assert.ok((await width()) > 1300);
  await chord(page, "Shift", "F6");
  assert.equal(await focused(page), "levels");
  await page.click("#verify");
  assert.ok((await width()) < 800);
});

pageTest("every example starts", async (page) => {
  const examples = await page.$$eval("#examples option", (all) => all.map((option) => option.value));
  assert.ok(examples.length > 10);
  for (const example of examples) {
    await page.select("#levels", example);
    await sees(page, "#clock", /^tick 0 /);
    assert.doesNotMatch(await textOf(page, "#summary"), /error/, example);
  }
  await page.select("#levels", "example:dungeon");
  await page.type("#flags", "with_chest=true");
  await page.click("#verify");
  await sees(page, "#report", /do chest.Unlock/);
});

pageTest("a search is cancelled while the page goes on", async (page) => {
  const names = [..."abcdef"];
  const dials = names.map((name) => `flag ${name}: int = 0\naction Turn_${name} { ${name} = (${name} + 1) % 50 }`);
  await write(page, `${dials.join("\n")}\ngoal open: ${names.join(" + ")} == 294`);
  await sees(page, "#actions", /Turn_f/);
  await page.click("#verify");
  await sees(page, "#verdict", /Searching… [\d,]+ states/);
  await page.click("#actions button");
  await sees(page, "#events", /a: 0 => 1/);
  await page.click("#verify");
  await sees(page, "#verdict", /^Cancelled/);
  await page.type("#goal", "a == 3\n");
  await sees(page, "#verdict", /^proved/);
});

pageTest("the prompt completes, stops, saves and loads", async (page) => {
  await sees(page, "#actions", /Pay/);
  await page.type("#command", "break gate.OnOp");
  await page.keyboard.press("Tab");
  await page.waitForFunction(() => document.querySelector("textarea")?.value === "break gate.OnOpened");
  await page.keyboard.press("Enter");
  await enter(page, "save start.save");
  await sees(page, "#log", /Download start.save/);
  await page.click("#actions button");
  await sees(page, "#log", /stopped at tick 10 by break 1/);
  await sees(page, "#clock", /^tick 10 /);
  await enter(page, "load start.save");
  await enter(page, "tick 3");
  await enter(page, "tikc");
  await sees(page, "#log .error", /did you mean `tick`/);
  await sees(page, "#clock", /^tick 3 /);
  await sees(page, "#actions", /^slot.Pay$/);
  await page.keyboard.press("ArrowUp");
  assert.equal(await page.$eval("textarea", (field) => field.value), "tikc");
});

pageTest("no text is lost to a reload, a link or another tab", async (page) => {
  await page.select("#levels", "example:temple");
  await page.type("#flags", "with_coffer=true");
  const link = await share(page);
  await page.click("#new");
  await write(page, "flag mine");
  await page.reload();
  await sees(page, ".cm-content", /^flag mine$/);

  await page.goto(link.slice(0, -20));
  await sees(page, "#message", /cut short/);
  await page.goto(link);
  await sees(page, "#files", /temple.wire.*rooms\/west.wire/);
  assert.equal(await page.$eval("input#flags", (field) => field.value), "with_coffer=true");
  await sees(page, "#own-levels", /^untitledmy temple$/);
  await write(page, "flag first");

  const other = await page.browserContext().newPage();
  await other.goto(`${site}/playground/`);
  await sees(other, ".cm-content", /^flag first$/);
  await write(other, "flag second");
  await other.goto(link);
  await sees(other, ".cm-content", /A temple of twenty rooms/);
  await other.close();
  await write(page, "flag third");
  await page.reload();
  const texts = [];
  for (const key of await page.$$eval("#own-levels option", (all) => all.map((option) => option.value))) {
    await page.select("#levels", key);
    texts.push((await textOf(page, ".cm-line")).slice(0, 11));
  }
  assert.deepEqual(texts, ["flag third", "// A temple", "flag mine", "flag second"]);
});

pageTest("full storage is reported, and the text stays", async (page) => {
  await page.evaluate(() => {
    for (let size = 1 << 23; size >= 1; size >>= 1) {
      try {
        localStorage[`filler ${size}`] = "x".repeat(size);
      } catch {
        // A smaller piece may fit.
      }
    }
  });
  await write(page, `flag ${"long_".repeat(20)}name`);
  await sees(page, "#message", /will not store/);
  const key = await page.$eval("select#levels", (menu) => menu.value);
  await page.select("#levels", "example:vault");
  await page.select("#levels", key);
  await sees(page, ".cm-content", /long_name/);
});

pageTest("a dropped map is checked", async (page) => {
  await write(page, "flag mine");
  await drop(page, "broken.bsp", Uint8Array.of(30, 0, 0, 0, 1));
  await sees(page, "#summary", /1 error/);
  const map = readFileSync(join(root, "examples/lockdown/lockdown.map"), "latin1");
  await drop(page, "typo.map", Buffer.from(map.replace('"target" "release"', '"target" "reléase"'), "latin1"));
  await sees(page, "#problems", /rel.+ase.*dangling-target/);
  await sees(page, "#summary", /read as Half-Life/);
  await sees(page, "#actions", /breaker.Press/);
  await page.click("#import");
  await sees(page, "#files", /^typo.wire$/);
  await sees(page, "#problems", /typo.wire.*dangling-target/);
  await sees(page, "#own-levels", /my welcome/);
});

pageTest("deep and endless levels give errors", async (page) => {
  await write(page, `flag n: int = 0\nOnSpawn {${" if n < 1 {".repeat(190)} n = n${" + n".repeat(1900)} ${"}".repeat(190)} }`);
  await sees(page, "#problems", /too deep/);
  await write(page, "OnSpawn { while true { } }");
  await sees(page, "#log", /endless loop/);
  await write(page, "OnTick { var i = 0; while i < 9000000 { i += 1 } }\naction Wake { }");
  await sees(page, "#actions", /Wake/);
  await enter(page, "tick 1000000");
  await page.locator("#stop").click();
  await sees(page, "#banner", /it was stopped/);
  await page.click("#restart");
  await sees(page, "#actions", /Wake/);
});

pageTest("text stays text", async (page) => {
  const markup = "</script></title><img src=x onerror=alert(1)><b id=injected>";
  page.once("dialog", (dialog) => dialog.accept(`${markup.replaceAll("/", "")}.wire`));
  await write(page, `entity e { name = "${markup}"; input Hear { }; action Say { fire "${markup}x".Hear; assert false, name } }`);
  await sees(page, "#actions", /Say/);
  await page.click("#add-file");
  const link = await share(page);
  await page.evaluate(() => localStorage.clear());
  await page.goto("about:blank");
  await page.goto(link);
  await page.locator("#actions button").click();
  await page.click("#verify");
  for (const part of ["#stage", "#events", "#log", "#files", "#problems", "#report"]) await sees(page, part, /<img src=x/);
  assert.equal(await page.$("#injected, img[src=x]"), null);
});

pageTest("the example game can be won", async (page) => {
  await sees(page, "p", /arrow keys/);
  await page.keyboard.down("ArrowRight");
  await sees(page, "p", /You have the gem/);
}, "/example/");
