// The moment that is shown, and moving it: by the slider, by the keys, or by playing.

import { get, onClick } from "./dom.js";
import { GraphView } from "./graph.js";
import { enlarge } from "./layout.js";

/** The track reaches past the end of the run, to a multiple of this many seconds. */
const TRACK_STEP = 5;
/** A replay dwells on each command for so many milliseconds, since several may share a tick. */
const DWELL = { most: 700, inAll: 12_000 };

export class Timeline {
  moment: Moment = { tick: 0, last: -1 };
  /** Playing waits at this tick for the worker to catch up. */
  reach = 0;
  readonly graph = new GraphView((index) => this.#chooseEvent(index));
  #run: Run | undefined;
  #frame = 0;
  #isDragging = false;
  readonly #slider = get<HTMLInputElement>("tick");

  /** `moved` hears of each change that is not asked for through `follow`. */
  constructor(private readonly moved: () => void) {
    const keys = this.#keys();
    onClick("play", keys[" "]);
    onClick("previous", keys.ArrowLeft);
    onClick("next", keys.ArrowRight);
    // What could not be scrolled while it was hidden.
    onClick("trace-tab", () => this.graph.show());
    this.#slider.addEventListener("input", () => this.#seek(this.#slider.valueAsNumber));
    this.#slider.addEventListener("pointerdown", () => (this.#isDragging = true));
    for (const type of ["pointerup", "pointercancel"]) {
      this.#slider.addEventListener(type, () => {
        this.#isDragging = false;
        this.#drawTrack();
      });
    }
    get("run").addEventListener("keydown", (event) => {
      const [{ key }, target] = [event, event.target as Element];
      const isTaken =
        target.matches("select, textarea, input:not([type=range]), pre") ||
        (target.matches("button, summary") && [" ", "Enter"].includes(key)) ||
        (target === this.#slider && ["ArrowLeft", "ArrowRight"].includes(key));
      if (isTaken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      if (!Object.hasOwn(keys, key)) return;
      event.preventDefault();
      keys[key]();
    });
  }

  get isPlaying(): boolean {
    return this.#frame !== 0;
  }

  /** Whether the run goes on past what could be recorded. */
  get isCut(): boolean {
    return Boolean(this.#run?.recording.notice);
  }

  /** Takes a new recording, or a new moment in the old one. */
  follow(recording: Recording | undefined, svg: string | undefined, tick: number | undefined) {
    const wasWhole = this.moment.last >= (this.#run?.lastBy(this.moment.tick) ?? -1);
    if (recording) {
      this.#run = new Run(recording);
      this.graph.follow(this.#run, svg);
      get("notice").textContent = recording.notice && `${recording.notice} The prompt shows the rest.`;
    }
    if (tick !== undefined || (recording && wasWhole && this.moment.event === undefined)) {
      this.moment = this.#endOf(tick ?? this.moment.tick);
    }
    if (recording || tick !== undefined) this.#drawTrack();
    this.#render();
  }

  clear() {
    this.pause();
    this.#run = undefined;
    this.moment = { tick: 0, last: -1 };
    this.graph.clear();
    for (const id of ["activity", "notice", "clock"]) get(id).replaceChildren();
    this.#slider.value = "0";
  }

  /** Plays what has been recorded, from before its first command to its end. */
  replay() {
    if (!this.#run) return;
    const first = this.#run.events.findIndex(({ kind }) => kind === "command");
    const last = this.#run.lastBy(0);
    this.moment = { tick: 0, last: first < 0 ? last : Math.min(last, first - 1) };
    this.#render();
    this.play(this.#run.recording.lastTick);
  }

  play(lastTick = Infinity) {
    this.pause();
    if (!this.#run) return;
    const commands = this.#run.events.filter(({ kind }) => kind === "command").length;
    const dwell = Math.min(DWELL.most, DWELL.inAll / commands);
    let [since, spare] = [performance.now(), 0];
    const frame = () => {
      const [run, time] = [this.#run, performance.now()];
      this.#frame = requestAnimationFrame(frame);
      if (!run || time < since) return;
      const { tickrate } = run.recording;
      // A hidden tab gets no frames, and must not make up for them.
      const ticks = spare + (Math.min(time - since, 250) / 1000) * tickrate;
      [since, spare] = [time, ticks % 1];
      const tick = Math.min(this.moment.tick + Math.floor(ticks), Math.max(this.moment.tick, this.reach + tickrate), lastTick);
      const command = this.#nextCommand(run, this.moment.last, tick);
      const next = command === undefined ? this.#endOf(tick) : this.#after(run, command);
      if (command !== undefined) since += dwell;
      else if (tick >= lastTick) this.pause();
      if (next.tick !== this.moment.tick || next.last !== this.moment.last) this.#move(next);
    };
    this.#frame = requestAnimationFrame(frame);
    this.#showPlaying();
  }

  pause() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#showPlaying();
  }

  #showPlaying() {
    get("play").textContent = this.isPlaying ? "Pause" : "Play";
  }

  /** The first command that comes after an event, and by a tick. */
  #nextCommand({ events }: Run, after: number, tick: number): number | undefined {
    for (let at = after + 1; at < events.length && events[at].tick <= tick; at++) {
      if (events[at].kind === "command") return at;
    }
    return undefined;
  }

  /** Just after all that a command does at once. */
  #after(run: Run, command: number): Moment {
    const { tick } = run.events[command];
    return { tick, last: (this.#nextCommand(run, command, tick) ?? run.lastBy(tick) + 1) - 1 };
  }

  #endOf(tick: number): Moment {
    return { tick, last: this.#run?.lastBy(tick) ?? -1 };
  }

  #seek(tick: number) {
    this.pause();
    this.#move(this.#endOf(tick));
  }

  #chooseEvent(index: number) {
    const event = this.#run?.events[index];
    if (!event) return;
    this.pause();
    this.#move({ tick: event.tick, last: index, event: index });
    this.graph.choose(null);
    // The row that was clicked has been drawn anew.
    if (!get("run").contains(document.activeElement)) get("trace-panel").focus();
  }

  #move(moment: Moment) {
    if (!this.#run) return;
    this.moment = moment;
    if (moment.tick >= Number(this.#slider.max)) this.#drawTrack();
    this.#render();
    this.moved();
  }

  #drawTrack() {
    if (!this.#run) return;
    const { tickrate, lastTick } = this.#run.recording;
    const step = TRACK_STEP * tickrate;
    const end = step * (Math.floor(Math.max(lastTick, this.moment.tick) / step) + 1);
    if (!this.#isDragging) this.#slider.max = String(end);
    drawActivity(get("activity"), this.#run, Number(this.#slider.max));
  }

  #render() {
    if (!this.#run) return;
    const { tick } = this.moment;
    this.#slider.value = String(tick);
    get("clock").textContent = `tick ${tick} · ${(tick / this.#run.recording.tickrate).toFixed(2)} s`;
    this.graph.show(this.moment);
  }

  #keys(): Record<string, () => void> {
    const toBusy = (way: number) => () => {
      const [{ tick }, busy] = [this.moment, this.#run?.busyTick(this.moment.tick, way) ?? 0];
      this.#seek(way > 0 ? Math.max(busy, tick + 1) : busy);
    };
    return {
      " ": () => (this.isPlaying ? this.pause() : this.play()),
      ArrowLeft: toBusy(-1),
      ArrowRight: toBusy(1),
      ArrowUp: () => this.#chooseEvent(this.moment.event === undefined ? this.moment.last : this.moment.event - 1),
      ArrowDown: () => this.#chooseEvent(this.moment.last + 1),
      Home: () => this.#seek(0),
      End: () => this.#seek(this.#run?.recording.lastTick ?? 0),
      Enter: () => this.graph.choose(document.activeElement),
      Escape: () => this.graph.choose(null),
      "+": () => this.graph.camera?.zoom(1.25),
      "=": () => this.graph.camera?.zoom(1.25),
      "-": () => this.graph.camera?.zoom(0.8),
      0: () => this.graph.fit(),
      f: () => enlarge(),
      "/": () => {
        enlarge(false);
        get("command").focus();
      },
    };
  }
}
