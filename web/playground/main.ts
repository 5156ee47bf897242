// Joins the parts of the playground.

import { messageOf } from "../package/error.js";
import { download, get, onClick, tell } from "./dom.js";
import { Editor } from "./editor.js";
import { enlarge, setUpLayout, showTab } from "./layout.js";
import { Levels } from "./levels.js";
import { Player, showBanner } from "./player.js";
import { isMap, type Project, projectOf } from "./project.js";
import { Abandoned, Remote } from "./remote.js";
import { Verifier } from "./verifier.js";

/** In milliseconds: a pause in typing, a request that is slow, and one that is given up. */
const [TYPING_PAUSE, SLOW, TOO_SLOW] = [200, 700, 30_000];

const [flags, game] = [get<HTMLInputElement>("flags"), get<HTMLSelectElement>("game")];
const remote = new Remote();
const levels = new Levels(opened);
const editor = new Editor(changed);
const player = new Player(remote);
const verifier = new Verifier(() => levels.project, player);

/** Counts the changes, so that the result of a check of an older text can be dropped. */
let version = 0;
let timer: ReturnType<typeof setTimeout> | undefined;

function opened() {
  const { project } = levels;
  editor.open(project);
  [flags.value, game.value] = [project.flags, project.game];
  game.hidden = ![...project.files.keys()].some(isMap);
  get("import").hidden = !isMap(project.main);
  get("format").hidden = isMap(project.main);
  for (const id of ["around", "goal"]) get<HTMLInputElement>(id).value = "";
  player.clear("Loading…");
  showTab("trace");
  enlarge(false);
  verifier.forget();
  void check();
}

function changed() {
  levels.save();
  verifier.forget();
  version++;
  clearTimeout(timer);
  timer = setTimeout(check, TYPING_PAUSE);
}

/** Checks the level, and starts it afresh if it has no errors. */
async function check() {
  clearTimeout(timer);
  const [asked, { project }] = [++version, levels];
  if (remote.busyFor() > SLOW) {
    remote.stop();
    player.clear();
  }
  try {
    const { diagnostics, game: detected, canRun } = await remote.call("check", project);
    if (project !== levels.project) return;
    if (asked === version) editor.showDiagnostics(diagnostics, detected && `read as ${[...game.options].find(({ value }) => value === detected)?.text}`);
    // The worker has let go of the old run, even if the text has changed again.
    if (canRun) return await player.start();
  } catch (error) {
    if (asked !== version || error instanceof Abandoned) return;
    editor.showFailure(messageOf(error));
    // A crash or a stop has taken the old run with it.
    player.clear();
  }
  if (player.isRunning) showBanner("The level has errors. This is the last version that ran.", "stale");
  else showBanner("The level runs once its errors are mended.", "stale");
}

async function format() {
  const [{ project }, { path }] = [levels, editor];
  const source = project.files.get(path);
  if (typeof source !== "string" || !/\.wire$/i.test(path)) return;
  const formatted = await remote.call("format", source);
  if (project === levels.project && path === editor.path && source === project.files.get(path)) editor.replace(formatted);
}

async function importMap() {
  const { project } = levels;
  const name = project.main.replace(/\.\w+$/, ".wire");
  const fgds = [...project.files].filter(([path]) => /\.fgd$/i.test(path));
  levels.add(projectOf(name, [[name, await remote.call("import", project)], ...fgds]));
}

function orTell(work: () => Promise<void>, preface: string): () => void {
  return () => work().catch((error) => error instanceof Abandoned || tell(`${preface}: ${messageOf(error).split("\n")[0]}`));
}

const tryFormat = orTell(format, "It cannot be formatted");

setUpLayout();
onClick("format", tryFormat);
onClick("import", orTell(importMap, "It cannot be imported"));
onClick("restart", check);
onClick("download", () => download(editor.path, levels.project.files.get(editor.path) ?? ""));
onClick("stop", () => remote.stop(new Error("it was stopped")));
onClick("message-close", () => tell(""));
onClick("show-keys", () => get<HTMLDialogElement>("keys").showModal());
for (const field of [flags, game]) {
  field.addEventListener("input", () => {
    Object.assign(levels.project, { flags: flags.value, game: game.value as Project["game"] });
    changed();
  });
}
addEventListener("keydown", (event) => {
  if (!(event.ctrlKey || event.metaKey) || !["Enter", "s"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "s") tryFormat();
  else verifier.toggle();
});
setInterval(() => {
  get("busy").hidden = remote.busyFor() < SLOW;
  if (remote.busyFor() > TOO_SLOW) remote.stop(new Error(`it took more than ${TOO_SLOW / 1000} seconds`));
}, SLOW / 2);
void levels.start();
