// The tabs of the lower panel, the bars that resize the panes, and the key that goes between them.

import { get, onClick } from "./dom.js";

const TABS = ["trace", "prompt", "verify"] as const;

/** The graph, the actions and the timeline take the whole page. */
export function enlarge(isOn = get("enlarge").ariaPressed !== "true") {
  get("enlarge").ariaPressed = String(document.body.classList.toggle("enlarged", isOn));
}

export function showTab(chosen: (typeof TABS)[number]) {
  if (chosen !== "trace") enlarge(false);
  for (const name of TABS) {
    get(`${name}-tab`).ariaSelected = String(name === chosen);
    get(`${name}-tab`).tabIndex = name === chosen ? 0 : -1;
    get(`${name}-panel`).hidden = name !== chosen;
  }
}

/** A bar that sets a pane's share of the window, in per cent. */
function resizes(bar: HTMLElement, property: string, keys: string[], shareAt: (event: PointerEvent) => number) {
  const set = (share: number) => {
    bar.ariaValueNow = String(Math.round(Math.min(70, Math.max(15, share))));
    document.body.style.setProperty(property, bar.ariaValueNow);
  };
  bar.addEventListener("pointerdown", (event) => bar.setPointerCapture(event.pointerId));
  bar.addEventListener("pointermove", (event) => bar.hasPointerCapture(event.pointerId) && set(100 * shareAt(event)));
  bar.addEventListener("keydown", (event) => {
    if (!keys.includes(event.key)) return;
    event.preventDefault();
    set(Number(bar.ariaValueNow) + (event.key === keys[0] ? -3 : 3));
  });
}

function focusNextPane(way: number) {
  const panes = [...document.querySelectorAll<HTMLElement>("[data-focus]")].filter((pane) => pane.checkVisibility());
  const at = panes.findLastIndex((pane) => pane.contains(document.activeElement));
  const pane = panes[(at + way + panes.length) % panes.length];
  (pane.querySelector<HTMLElement>(pane.dataset.focus ?? "") ?? pane).focus();
}

export function setUpLayout() {
  for (const [index, name] of TABS.entries()) {
    get(`${name}-tab`).addEventListener("click", () => showTab(name));
    get(`${name}-tab`).addEventListener("keydown", (event) => {
      if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
      event.preventDefault();
      const next = TABS[(index + (event.key === "ArrowLeft" ? TABS.length - 1 : 1)) % TABS.length];
      showTab(next);
      get(`${next}-tab`).focus();
    });
  }
  onClick("enlarge", () => enlarge());
  resizes(get("column-bar"), "--source", ["ArrowLeft", "ArrowRight"], ({ x }) => x / innerWidth);
  resizes(get("row-bar"), "--lower", ["ArrowDown", "ArrowUp"], ({ y }) => 1 - y / innerHeight);
  addEventListener("keydown", (event) => {
    if (event.key !== "F6") return;
    event.preventDefault();
    focusNextPane(event.shiftKey ? -1 : 1);
  });
}
