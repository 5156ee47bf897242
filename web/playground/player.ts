// Keeps the debugger in the worker at the tick that the timeline shows, and sends it what the user does.

import { messageOf } from "../package/error.js";
import { button, get, withCode } from "./dom.js";
import { showTab } from "./layout.js";
import { Prompt } from "./prompt.js";
import { Abandoned, type Remote } from "./remote.js";
import { Timeline } from "./timeline.js";
import type { Standing, View } from "./worker.js";

/** While the timeline moves, the worker follows it once in so many milliseconds. */
const SEEK_PERIOD = 60;
const MOST_ACTIONS = 200;

export function showBanner(text: string, className = "") {
  Object.assign(get("banner"), { className, hidden: text === "" }).replaceChildren(...withCode(text));
}

export class Player {
  readonly #timeline = new Timeline(() => void this.#catchUp());
  readonly #prompt = new Prompt({
    execute: (commands) => void this.#execute(commands),
    complete: (line) => this.remote.call("complete", line).catch(() => [0, []]),
  });
  /** Nothing while no level runs. */
  #standing: Standing | undefined;
  /** Answers to requests of an earlier number are of no use. */
  #generation = 0;
  #isSeeking = false;
  #commandsUnderWay = 0;
  #pausesAtRest = false;
  #actions: string[] = [];
  /** By the entities' ids. Few in a map have a name, and a number alone says nothing. */
  #classes = new Map<string, string>();

  constructor(private readonly remote: Remote) {
    for (const id of ["view", "around"]) get(id).addEventListener("change", () => this.#redraw());
    get("play").addEventListener("click", () => (this.#pausesAtRest = false));
  }

  /** Starts the level that the worker has last accepted. */
  async start() {
    this.#abandon();
    const standing = await this.#await(this.remote.call("start", this.#view()));
    if (!standing) return;
    showBanner("");
    this.#prompt.clear();
    this.#show(standing, true);
  }

  /** Shows that no level runs, and why. */
  clear(why = "", className = "") {
    this.#abandon();
    this.#timeline.clear();
    this.#showActions([], "");
    showBanner(why, className);
  }

  get isRunning(): boolean {
    return this.#standing !== undefined;
  }

  /** Starts afresh, runs some commands, and plays what they did. */
  async replay(commands: string[], title: string, className: string) {
    this.#abandon();
    const standing = await this.#await(this.remote.call("replay", commands));
    if (!standing) return;
    this.#prompt.clear();
    this.#prompt.log(commands.join("\n"), "command");
    this.#show(standing, true);
    showBanner(title, className);
    showTab("trace");
    this.#timeline.replay();
    get("play").focus();
    void this.#catchUp();
  }

  #abandon() {
    this.#generation++;
    this.#standing = undefined;
    this.#pausesAtRest = false;
    this.#timeline.pause();
  }

  #view(): View {
    return { rooms: get<HTMLSelectElement>("view").value === "rooms", around: get<HTMLInputElement>("around").value };
  }

  async #await(request: Promise<Standing>): Promise<Standing | undefined> {
    const generation = this.#generation;
    try {
      const standing = await request;
      return generation === this.#generation ? standing : undefined;
    } catch (error) {
      if (generation === this.#generation && !(error instanceof Abandoned)) {
        this.clear(`The run has ended: ${messageOf(error)}.`, "error");
      }
      return undefined;
    }
  }

  async #redraw() {
    const standing = this.#standing && (await this.#await(this.remote.call("draw", this.#view())));
    if (standing) this.#show(standing, false);
  }

  async #catchUp() {
    if (this.#isSeeking) return;
    this.#isSeeking = true;
    while (this.#standing && this.#commandsUnderWay === 0 && this.#standing.now !== this.#timeline.moment.tick) {
      const { tick } = this.#timeline.moment;
      const standing = await this.#await(this.remote.call("seek", tick));
      if (!standing) continue;
      const { output } = standing;
      const hasStopped = standing.now !== tick || (output?.stops.length ?? 0) > 0;
      const isOver = hasStopped || (this.#pausesAtRest && standing.isIdle && this.#timeline.isPlaying);
      if (isOver) this.#timeline.pause();
      if (hasStopped) showTab("prompt");
      // The log needs the trace only where the timeline lacks it.
      const isLogged = hasStopped || (this.#timeline.isCut && output?.answer.length === 0);
      this.#show({ ...standing, output: output && (isLogged ? output : { ...output, text: "", notes: [] }) }, isOver);
      await new Promise((resolve) => setTimeout(resolve, SEEK_PERIOD));
    }
    this.#isSeeking = false;
  }

  /** After an action, time runs until the level is at rest. At the prompt it stands still. */
  async #execute(commands: string, isAction = false) {
    this.#prompt.log(commands, "command");
    if (!this.#standing) return this.#prompt.log("no level is running", "error");
    const keepsPlaying = isAction && this.#timeline.isPlaying && !this.#pausesAtRest;
    this.#timeline.pause();
    if (get("banner").className !== "stale") showBanner("");
    // A command that follows another at once starts wherever that one ends.
    const tick = this.#commandsUnderWay++ > 0 ? null : this.#timeline.moment.tick;
    const standing = await this.#await(this.remote.call("execute", tick, commands));
    this.#commandsUnderWay--;
    if (!standing) return;
    this.#show(standing, true);
    this.#pausesAtRest = isAction && !keepsPlaying;
    const hasStopped = (standing.output?.stops.length ?? 0) > 0;
    if (hasStopped) showTab("prompt");
    else if (keepsPlaying || (isAction && !standing.isIdle)) this.#timeline.play();
  }

  #show(standing: Standing, goesThere: boolean) {
    const { now, recording, picture, output, actions, isIdle, hasQuit } = (this.#standing = standing);
    if (picture) {
      get("view").hidden = !picture.hasRooms;
      get("picture-note").textContent = picture.note;
    }
    if (recording) this.#classes = new Map(recording.entities.map((entity) => [`#${entity.id}`, entity.class]));
    this.#timeline.reach = now;
    this.#timeline.follow(recording, picture?.svg, goesThere ? now : undefined);
    if (output) this.#prompt.show(output);
    const advice = hasQuit ? "The level has quit. Restart it." : isIdle ? "No action is possible." : "No action is possible now. Let time pass.";
    this.#showActions(actions, advice);
  }

  #showActions(actions: string[], ifNone: string) {
    const list = get("actions");
    get("no-actions").textContent = actions.length > 0 ? "" : ifNone;
    if (actions.join("\n") === this.#actions.join("\n")) return;
    const focused = [...list.children].findIndex((child) => child === document.activeElement);
    const stays = actions.indexOf(this.#actions[focused]);
    this.#actions = actions;
    const buttons = actions.slice(0, MOST_ACTIONS).map((action) =>
      button([action.replace(/^#\d+/, (id) => (this.#classes.get(id) ?? "") + id)], "action", () => {
        if (action.endsWith("(...)")) this.#prompt.offer(`do ${action.replace("(...)", "()")}`);
        else void this.#execute(`do ${action}`, true);
      }),
    );
    list.replaceChildren(...buttons);
    if (actions.length > MOST_ACTIONS) list.append(`and ${actions.length - MOST_ACTIONS} more, which \`do\` lists`);
    // The keyboard must not lose its place when its button goes.
    if (focused >= 0) (buttons[stays] ?? buttons[0] ?? get("action-bar")).focus();
    else if (document.activeElement === get("action-bar")) buttons[0]?.focus();
  }
}
