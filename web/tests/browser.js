// Serves dist/ on this machine, and opens it in headless Chromium.
// CHROMIUM names the program. If SCREENSHOTS names a folder, each test leaves a picture there.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import * as esbuild from "esbuild";
import puppeteer from "puppeteer-core";
import { root } from "./support.js";

/** @typedef {import("puppeteer-core").Page} Page */

const server = await esbuild.context({});
// With no port given, it takes a free one.
const { port } = await server.serve({ servedir: join(root, "web/dist"), host: "127.0.0.1" });
export const site = `http://127.0.0.1:${port}`;

// Chromium refuses to run as root, as it does in a container, with its sandbox on.
const args = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
const executablePath = process.env.CHROMIUM ?? "/usr/bin/chromium";
// What a browser leaves of a small laptop's screen.
const browser = await puppeteer.launch({ executablePath, args, defaultViewport: { width: 1366, height: 660 } });

after(async () => {
  await browser.close();
  await server.dispose();
});

/**
 * Declares a test with storage of its own. It also fails on a script error, or a request to another site.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} body
 */
export function pageTest(name, body, path = "/playground/") {
  test(name, async () => {
    const context = await browser.createBrowserContext();
    const page = await context.newPage();
    /** @type {string[]} */
    const troubles = [];
    page.on("pageerror", (error) => troubles.push(String(error)));
    page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
    page.on("request", (request) => request.url().startsWith(site) || request.url().startsWith("data:") || troubles.push(request.url()));
    try {
      await page.goto(site + path);
      await body(page);
    } finally {
      if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name.replace(/\W+/g, "-")}.png`) });
      await context.close();
      // These would explain any other failure.
      assert.deepEqual(troubles, []);
    }
  });
}

/**
 * @param {Page} page
 * @param {string} selector
 */
export const textOf = (page, selector) => page.$eval(selector, (element) => element.textContent ?? "");

/**
 * Waits until an element's text matches.
 * @param {Page} page
 * @param {string} selector
 * @param {RegExp} pattern
 */
export async function sees(page, selector, pattern) {
  /** @type {(selector: string, source: string) => boolean} */
  const matches = (selector, source) => new RegExp(source, "s").test(document.querySelector(selector)?.textContent ?? "");
  await page.waitForFunction(matches, { polling: 50 }, selector, pattern.source).catch(async () => {
    assert.match(await textOf(page, selector), pattern);
  });
}
