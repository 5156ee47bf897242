// Joins the parts of the page: the timeline, the search and the keyboard.

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const slider = /** @type {HTMLInputElement} */ (byId("tick"));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const help = /** @type {HTMLDialogElement} */ (byId("help"));

const run = new Run(JSON.parse(byId("recording").textContent ?? ""));
const { tickrate, lastTick, entities } = run.recording;
const stage = new Stage(byId("stage"), run);
const plan = run.recording.plan && new Plan(stage, run.recording.plan);
const panel = new Panel(run, { details: byId("details"), trace: byId("events") }, chooseEvent);

/** @type {Moment} */
let moment = { tick: 0, last: -1 };
/** @type {Entity[]} */
let chosen = [];
/** The animation frame that playing waits for, or 0. */
let playing = 0;

function render() {
  slider.value = String(moment.tick);
  byId("clock").textContent = `tick ${moment.tick} · ${(moment.tick / tickrate).toFixed(2)} s`;
  stage.show(moment.tick, moment.last);
  plan?.show(moment.last);
  const causes = moment.event === undefined ? [] : run.chain(moment.event);
  stage.mark("cause", causes.map((index) => run.events[index]));
  panel.showTrace(moment);
  if (moment.event === undefined || chosen.length > 0) panel.showEntities(chosen, moment);
  else panel.showCauses(moment.event, moment);
}

/** @param {number} wanted */
function goTo(wanted) {
  const tick = Math.min(lastTick, Math.max(0, Math.floor(wanted)));
  moment = { tick, last: run.lastBy(tick) };
  render();
}

/** @param {number} tick */
function seek(tick) {
  setPlaying(false);
  goTo(tick);
}

/** @param {number} index */
function chooseEvent(index) {
  const event = run.events[index];
  if (!event) return;
  setPlaying(false);
  moment = { tick: event.tick, last: index, event: index };
  choose([], undefined);
  stage.reveal(event.nodes?.[0]);
}

/**
 * @param {Entity[]} members
 * @param {number | undefined} node
 */
function choose(members, node) {
  chosen = members;
  stage.mark("chosen", node === undefined ? [] : [{ nodes: [node] }]);
  render();
}

/** @param {EventTarget | null} target */
function nodeAt(target) {
  const drawing = target instanceof Element ? target.closest("[data-node]") : null;
  return drawing instanceof SVGElement ? Number(drawing.dataset.node) : undefined;
}

/** @param {number | undefined} node */
function chooseNode(node) {
  if (node === undefined) return choose([], node);
  choose(stage.flags.has(node) ? [entities[0]] : (stage.members.get(node) ?? []), node);
}

/**
 * Folds or opens the box that an element is, or is in, and leaves the keyboard on that box.
 * @param {EventTarget | null} target
 */
function foldAt(target) {
  const box = Boxes.at(target);
  if (box === undefined || !(target instanceof Element)) return;
  stage.boxes.toggle(box);
  const drawing = target.closest("[transform]")?.querySelector(`[data-box="${box}"]`);
  if (drawing instanceof SVGElement) drawing.focus();
}

/** @param {EventTarget | null} target */
const isBox = (target) => target instanceof Element && target.closest(".box") !== null;

/** @param {boolean} isOn */
function setPlaying(isOn) {
  cancelAnimationFrame(playing);
  playing = 0;
  byId("play").textContent = isOn ? "Pause" : "Play";
  if (!isOn) return;
  const [startTick, startTime] = [moment.tick < lastTick ? moment.tick : 0, performance.now()];
  const frame = () => {
    goTo(startTick + ((performance.now() - startTime) / 1000) * tickrate);
    if (moment.tick < lastTick) playing = requestAnimationFrame(frame);
    else setPlaying(false);
  };
  frame();
}

/** The entities and flags that the search box matches, an exact name first. */
function findMatches() {
  const wanted = search.value.trim().toLowerCase();
  const flags = [...stage.flags].map(([node, label]) => ({ label, kind: "flag", node, entity: entities[0] }));
  const others = entities.map((entity) => {
    return { label: entity.label, kind: `${entity.class} #${entity.id}`, node: entity.node, entity };
  });
  const matches = [...others, ...flags].filter(({ label, kind }) => `${label} ${kind}`.toLowerCase().includes(wanted));
  const rank = (/** @type {{label: string}} */ { label }) => Number(label.toLowerCase() !== wanted);
  return wanted ? matches.sort((a, b) => rank(a) - rank(b)) : [];
}

function showMatches() {
  const MOST_MATCHES = 50;
  const matches = findMatches();
  const rows = matches.slice(0, MOST_MATCHES).map(({ label, kind, node, entity }) =>
    makeRow([label, make("small", [kind])], () => {
      endSearch();
      choose([entity], node);
      stage.reveal(node);
    }),
  );
  const items = rows.length > 0 ? rows : [make("span", ["No match"], "row")];
  byId("matches").replaceChildren(...items.map((row) => make("li", [row])));
  byId("matches").hidden = !stage.element.classList.toggle("searching", search.value.trim() !== "");
  stage.mark("found", [{ nodes: matches.flatMap(({ node }) => node ?? []) }]);
}

function endSearch() {
  search.value = "";
  showMatches();
  byId("details").focus();
}

/** @param {KeyboardEvent} event */
function searchKeys(event) {
  const stops = [search, ...byId("matches").querySelectorAll("button")];
  const at = stops.findIndex((stop) => stop === event.target);
  return {
    ArrowDown: () => stops[at + 1]?.focus(),
    ArrowUp: () => stops[at - 1]?.focus(),
    Enter: () => stops[Math.max(at, 1)]?.click(),
    Escape: endSearch,
  };
}

/** @type {Record<string, () => void>} */
const PAN_KEYS = {
  ArrowLeft: () => stage.camera.pan(-80, 0),
  ArrowRight: () => stage.camera.pan(80, 0),
  ArrowUp: () => stage.camera.pan(0, -80),
  ArrowDown: () => stage.camera.pan(0, 80),
};

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowLeft: () => seek(run.busyTick(moment.tick, -1)),
  ArrowRight: () => seek(run.busyTick(moment.tick, 1)),
  ArrowUp: () => chooseEvent(moment.event === undefined ? moment.last : moment.event - 1),
  ArrowDown: () => chooseEvent(Math.min(run.events.length - 1, (moment.event ?? run.lastBy(moment.tick - 1)) + 1)),
  Home: () => seek(0),
  End: () => seek(lastTick),
  " ": () => setPlaying(!playing),
  "/": () => search.focus(),
  "+": () => stage.camera.zoom(1.25),
  "=": () => stage.camera.zoom(1.25),
  "-": () => stage.camera.zoom(0.8),
  0: () => stage.camera.fit(),
  "?": () => help.showModal(),
  f: () => foldAt(document.activeElement),
  F: () => stage.boxes.toggleAll(),
  Enter: () => (isBox(document.activeElement) ? foldAt(document.activeElement) : chooseNode(nodeAt(document.activeElement))),
  Escape: () => {
    chooseNode(undefined);
    seek(moment.tick);
  },
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || help.open) return;
  const { key, target } = event;
  const isSearching = target instanceof Node && byId("finder").contains(target);
  // A button keeps the keys that press it, and the slider those that move it by one tick.
  const isTaken =
    (target instanceof HTMLButtonElement && [" ", "Enter"].includes(key)) ||
    (target === slider && ["ArrowLeft", "ArrowRight"].includes(key));
  /** @type {Record<string, () => void>} */
  const keys = isSearching ? searchKeys(event) : isTaken ? {} : event.shiftKey ? { ...KEYS, ...PAN_KEYS } : KEYS;
  if (!Object.hasOwn(keys, key)) return;
  event.preventDefault();
  keys[key]();
});

const BUTTONS = { previous: "ArrowLeft", play: " ", next: "ArrowRight", "zoom-in": "+", "zoom-out": "-", fit: "0", fold: "F", "show-help": "?" };
for (const [id, key] of Object.entries(BUTTONS)) byId(id).addEventListener("click", KEYS[key]);
slider.addEventListener("input", () => seek(slider.valueAsNumber));
search.addEventListener("input", showMatches);
stage.element.addEventListener("click", ({ target }) => {
  if (stage.camera.dragged > 4) return;
  if (isBox(target)) return foldAt(target);
  const way = plan?.wayAt(target);
  if (way) choose([way], undefined);
  else chooseNode(nodeAt(target));
  if (target instanceof Element && target.closest(".ghost")) stage.reveal(nodeAt(target));
});
// A listener on the drawing itself would make the whole of it a stop for Tab.
addEventListener("focusin", ({ target }) => {
  if (!(target instanceof SVGElement) || !target.matches(":focus-visible")) return;
  if (isBox(target)) stage.camera.reveal(target);
  else stage.reveal(nodeAt(target));
});

byId("fold").hidden = stage.boxes.drawings.length === 0;
slider.max = String(lastTick);
byId("notice").textContent = run.recording.notice;
drawActivity(byId("activity"), run, lastTick);
goTo(0);
