// The graph and the trace at one moment of a run. `Stage`, `Plan` and `Panel` are those of `tickwire view`.

import { get, onClick } from "./dom.js";

const BLANK = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>';

export class GraphView {
  #svg: string | undefined;
  #stage: Stage | undefined;
  #plan: Plan | undefined;
  #panel: Panel | undefined;
  #node: number | undefined;
  /** On a floor plan, the edge that is chosen. */
  #way: Entity | undefined;
  /** The view as it was last fitted. While it stays so, it is fitted to each new size. */
  #fitted = "";
  #moment: Moment = { tick: 0, last: -1 };

  constructor(private readonly chooseEvent: (index: number) => void) {
    onClick("zoom-in", () => this.camera?.zoom(1.25));
    onClick("zoom-out", () => this.camera?.zoom(0.8));
    onClick("fit", () => this.fit());
    new ResizeObserver(() => this.#view() === this.#fitted && this.fit()).observe(get("picture"));
    onClick("fold", () => this.#stage?.boxes.toggleAll());
    get("picture").addEventListener("click", ({ target }) => {
      if (this.camera && this.camera.dragged <= 4 && this.#stage?.element.contains(target as Node)) this.choose(target);
    });
    get("picture").addEventListener("focusin", ({ target }) => {
      if (target instanceof SVGElement && target.matches(":focus-visible")) this.camera?.reveal(target);
    });
  }

  get camera(): Camera | undefined {
    return this.#stage?.camera;
  }

  fit() {
    this.camera?.fit();
    this.#fitted = this.#view();
  }

  #view(): string {
    return JSON.stringify([this.camera?.scale, this.camera?.centre]);
  }

  /** The view stays as it is unless the drawing has changed. */
  follow(run: Run, svg = this.#svg ?? "") {
    if (!this.#stage || svg !== this.#svg) {
      this.clear();
      this.#svg = svg;
      // The library has escaped all of the level's text in it.
      const drawing = new DOMParser().parseFromString(svg || BLANK, "image/svg+xml").documentElement;
      get("stage").append(drawing);
      this.#stage = new Stage(get("stage"), run);
      this.fit();
      get("fold").hidden = this.#stage.boxes.drawings.length === 0;
      this.#plan = run.recording.plan && new Plan(this.#stage, run.recording.plan);
    }
    this.#stage.follow(run);
    if (run.recording.plan) this.#plan?.follow(run.recording.plan);
    this.#way = run.recording.entities.find(({ id }) => id === this.#way?.id);
    this.#panel = new Panel(run, { details: get("details"), trace: get("events") }, this.chooseEvent);
  }

  clear() {
    this.camera?.listening.abort();
    get("stage").replaceWith(get("stage").cloneNode());
    for (const id of ["details", "events"]) get(id).replaceChildren();
    this.#stage = this.#plan = this.#panel = this.#node = this.#way = undefined;
  }

  show(moment = this.#moment) {
    const [stage, panel] = [this.#stage, this.#panel];
    if (!stage || !panel) return;
    this.#moment = moment;
    const { run } = stage;
    stage.show(moment.tick, moment.last);
    this.#plan?.show(moment.last);
    stage.mark("cause", moment.event === undefined ? [] : run.chain(moment.event).map((index) => run.events[index]));
    stage.mark("chosen", this.#node === undefined ? [] : [{ nodes: [this.#node] }]);
    if (run.events.length > 0) panel.showTrace(moment);
    else get("events").replaceChildren(make("li", [make("p", ["Nothing has happened yet. Press an action, or Play."])]));
    const chosen = this.#chosen(stage);
    if (moment.event === undefined || chosen.length > 0) panel.showEntities(chosen, moment);
    else panel.showCauses(moment.event, moment);
  }

  /** Shows the keys of what an element stands for, or of nothing. A box folds or opens. */
  choose(target: EventTarget | null) {
    const box = target instanceof Element && target.closest(".box") ? Boxes.at(target) : undefined;
    if (box !== undefined) return this.#stage?.boxes.toggle(box);
    const drawing = target instanceof Element ? target.closest<SVGElement>("[data-node]") : null;
    this.#node = drawing ? Number(drawing.dataset.node) : undefined;
    this.#way = this.#plan?.wayAt(target);
    if (this.#node !== undefined || this.#way) get("trace-tab").click();
    this.show();
  }

  #chosen({ flags, members, run }: Stage): Entity[] {
    if (this.#node === undefined) return this.#way ? [this.#way] : [];
    return flags.has(this.#node) ? run.recording.entities.slice(0, 1) : (members.get(this.#node) ?? []);
  }
}
