// Runs `verify` in a worker of its own, and shows the report.

import { messageOf } from "../package/error.js";
import type { Finding, Report, Win } from "../package/tools.js";
import { button, counted, get, onClick, withCode } from "./dom.js";
import { showTab } from "./layout.js";
import type { Player } from "./player.js";
import type { Project } from "./project.js";
import { Abandoned, Remote } from "./remote.js";

/** A softlock shows in what fails to happen after its last step. */
const AFTER_SOFTLOCK = "tick 4s";

export class Verifier {
  readonly #remote = new Remote();
  #isSearching = false;

  constructor(
    private readonly project: () => Project,
    private readonly player: Player,
  ) {
    onClick("verify", () => this.toggle());
    get("goal").addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && !ctrlKey && !metaKey) this.toggle();
    });
    this.#remote.onProgress = ({ found, explored }) => {
      this.#say("", `Searching… ${counted(found, "state")}, ${(found - explored).toLocaleString("en")} to explore`);
    };
    this.forget();
  }

  /** Starts a search, or cancels the one that is running. */
  toggle() {
    showTab("verify");
    if (!this.#isSearching) return void this.#search();
    this.forget();
    this.#say("", "Cancelled.");
  }

  /** A report says nothing about a level that has been edited since. */
  forget() {
    if (this.#isSearching) this.#remote.stop();
    this.#setSearching(false);
    this.#say("", "Verify tries all that a player can do, and proves the goals or finds a softlock.");
    get("report").replaceChildren();
  }

  #setSearching(isSearching: boolean) {
    this.#isSearching = isSearching;
    get("verify").textContent = isSearching ? "Cancel" : "Verify";
  }

  #say(className: string, ...text: (Node | string)[]) {
    get("verdict").className = className;
    get("verdict").replaceChildren(...text);
  }

  async #search() {
    this.forget();
    this.#setSearching(true);
    this.#say("", "Searching…");
    try {
      const goal = get<HTMLInputElement>("goal").value.trim();
      const { report, hasGoal } = await this.#remote.call("verify", this.project(), goal);
      this.#show(report, hasGoal);
    } catch (error) {
      if (error instanceof Abandoned) return;
      this.#say("violated", make("b", ["Not verified"]), ` ${messageOf(error)}`);
    }
    // A worker's memory never shrinks.
    this.#remote.stop();
    this.#setSearching(false);
  }

  #show(report: Report, hasGoal: boolean) {
    const { verdict, summary, findings, wins, reasons, grew, unmodelled, assumptions } = report;
    this.#say(verdict, make("b", [verdict]), ` ${summary.replace(/\d{5,}/g, (count) => BigInt(count).toLocaleString("en"))}`);
    const remarks = [
      ...(hasGoal ? [] : ["There is no goal and no invariant, so only faults were looked for."]),
      ...reasons.map((reason) => `Incomplete: ${reason}`),
      ...grew.map(({ name, values }) => `${name} took ${counted(values, "value")}`),
      ...assumptions.map((assumption) => `Assumed: ${assumption}`),
      ...unmodelled.map(({ message, file, line }) => `Not modelled: ${message} (${file}:${line})`),
    ];
    const cards = [...findings.map((finding) => this.#finding(finding)), ...wins.map((win) => this.#win(win))];
    get("report").replaceChildren(...cards, ...remarks.map((remark) => make("p", [remark])));
  }

  #finding({ kind, text, steps }: Finding): HTMLElement {
    const [title, ...lines] = text.trimEnd().split("\n");
    const commands = steps.map(({ command }) => command).concat(kind === "softlock" ? AFTER_SOFTLOCK : []);
    return this.#card(title, lines, kind === "unreachable" ? undefined : commands, "error");
  }

  #win({ name, steps, isDoubted, isShortest }: Win): HTMLElement {
    const title = `goal \`${name}\` can always be reached${isDoubted ? ", as far as the level is modelled" : ""}`;
    const commands = steps.map(({ command }) => command);
    const heading = isShortest ? "  The shortest win:" : "  One win, which may not be the shortest:";
    const lines = commands.length > 0 ? [heading, ...commands.map((command) => `    ${command}`)] : [];
    return this.#card(title, lines, commands.length > 0 ? commands : undefined, "fine");
  }

  #card(title: string, lines: string[], commands: string[] | undefined, className: string): HTMLElement {
    const heading = make("h3", [make("span", withCode(title))]);
    if (commands) heading.append(button(["Play it"], "primary", () => this.player.replay(commands, title, className)));
    return make("article", [heading, make("pre", [lines.join("\n")])], className);
  }
}
