// Builds the package, its example and the playground, each into a folder of dist/.
// `--dev` skips the optimiser, and `--serve` then serves them on this machine, at PORT or 8000.

import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import * as esbuild from "esbuild";

const TARGET = "wasm32-unknown-unknown";
const [PACKAGE, PLAYGROUND] = ["dist/package", "dist/playground"];

const { values: flags } = parseArgs({ options: { dev: { type: "boolean" }, serve: { type: "boolean" } } });
process.chdir(fileURLToPath(new URL(".", import.meta.url)));

/** Gives the path of the module. */
function buildModule() {
  // Whoever has no rustup has installed the target in another way, or cargo will say so.
  spawnSync("rustup", ["--quiet", "target", "add", TARGET], { stdio: "ignore" });
  const build = ["build", "--locked", "-p", "tickwire-wasm", "--target", TARGET, "--profile", flags.dev ? "dev" : "web"];
  execFileSync("cargo", build, { stdio: "inherit" });
  const metadata = execFileSync("cargo", ["metadata", "--no-deps", "--format-version", "1"], { encoding: "utf8" });
  return join(JSON.parse(metadata).target_directory, TARGET, flags.dev ? "debug" : "web", "tickwire_wasm.wasm");
}

/** The folders of examples/, each with its level first: the file of its own name, or else the one that a scenario plays. */
function readExamples() {
  const examples = readdirSync("../examples", { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const levels = examples.flatMap(({ name }) => {
    const folder = join("../examples", name);
    const read = (/** @type {string} */ path) => readFileSync(join(folder, path), "utf8");
    const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
    const all = names.filter((path) => /\.(wire|map|ent|fgd)$/.test(path));
    const played = names.filter((path) => path.endsWith(".test.yaml")).map((path) => /^level: (.*)/m.exec(read(path))?.[1]);
    const main = [`${name}.wire`, ...played].find((path) => path && all.includes(path));
    if (!main) return [];
    const paths = [main, ...all.filter((path) => path !== main).sort()];
    return [[name, paths.map((path) => [path.replaceAll(sep, "/"), read(path)])]];
  });
  return [["welcome", [["welcome.wire", readFileSync("playground/welcome.wire", "utf8")]]], ...levels];
}

/** The classes of the page of `tickwire view`, without the script that starts that page. */
function readViewScript() {
  const folder = "../src/graph/page";
  const names = readdirSync(folder).filter((name) => name.endsWith(".js") && name !== "main.js");
  return ['"use strict";', ...names.map((name) => readFileSync(join(folder, name), "utf8"))].join("\n");
}

const module = buildModule();
rmSync("dist", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "package"], { stdio: "inherit" });
copyFileSync(module, join(PACKAGE, "tickwire.wasm"));
cpSync("example", "dist/example", { recursive: true });

await esbuild.build({
  entryPoints: ["playground/main.ts", "playground/worker.ts", "playground/style.css"],
  outdir: PLAYGROUND,
  bundle: true,
  minify: !flags.dev,
  target: "es2022",
  define: { EXAMPLES: JSON.stringify(readExamples()) },
  // The playground hands the module to `init`, which then has no use for its own address.
  logOverride: { "empty-import-meta": "silent" },
});
writeFileSync(join(PLAYGROUND, "view.js"), readViewScript());
for (const path of ["playground/index.html", "playground/icon.svg"]) copyFileSync(path, join(PLAYGROUND, basename(path)));
// Many servers would send it unpacked, at three times the size. Some unpack what ends in `.gz`.
writeFileSync(join(PLAYGROUND, "tickwire.bin"), gzipSync(readFileSync(module), { level: flags.dev ? 1 : 9 }));

if (flags.serve) {
  const server = await esbuild.context({});
  const { port } = await server.serve({ servedir: "dist", host: "127.0.0.1", port: Number(process.env.PORT ?? 8000) });
  console.log(`The playground is at http://127.0.0.1:${port}/playground/`);
  console.log(`The example game is at http://127.0.0.1:${port}/example/`);
}
