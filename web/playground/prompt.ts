// The prompt: its line, with history and completion, and the log of what it has answered.

import type { Diagnostic } from "../package/index.js";
import { button, download, get } from "./dom.js";
import { enlarge, showTab } from "./layout.js";
import type { Standing } from "./worker.js";

const MOST_ENTRIES = 300;
const MOST_CHARACTERS = 50_000;

interface Target {
  execute(commands: string): void;
  complete(line: string): Promise<[start: number, words: string[]]>;
}

function describe({ severity, message, hint, location, excerpts }: Diagnostic): string {
  const quoted = excerpts[0] ? `\n  ${location.file}:${location.line}: ${excerpts[0].join("").trim().split("\n")[0]}` : "";
  return `${severity}: ${message}${quoted}${hint ? `\n  ${hint}` : ""}`;
}

export class Prompt {
  readonly #field = get<HTMLTextAreaElement>("command");
  /** What has been entered, and last the line that is being typed. */
  readonly #history = [""];
  #place = 0;
  /** Tab leaves the field once it has nothing more to complete. */
  #completed = "";

  constructor(private readonly target: Target) {
    this.#field.addEventListener("keydown", (event) => {
      const hasModifier = event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;
      if (!hasModifier && !event.isComposing && this.#press(event.key)) event.preventDefault();
    });
  }

  /** Leaves a command for the user to finish, with the cursor before its last character. */
  offer(command: string) {
    enlarge(false);
    this.#field.value = command;
    this.#field.focus();
    this.#field.setSelectionRange(command.length - 1, command.length - 1);
  }

  clear() {
    get("log").replaceChildren();
  }

  log(text: string, className = "") {
    const cut = text.length > MOST_CHARACTERS ? `…${text.slice(-MOST_CHARACTERS)}` : text;
    if (text) this.#append(make("pre", [cut.trimEnd()], className));
  }

  show({ text, notes, diagnostics, files }: NonNullable<Standing["output"]>) {
    this.log(text);
    for (const note of notes) this.log(`note: ${note}`, "note");
    for (const diagnostic of diagnostics) this.log(describe(diagnostic), diagnostic.severity);
    for (const [path, bytes] of files) this.#append(button([`Download ${path}`], "", () => download(path, bytes)));
    if (diagnostics.length > 0) showTab("prompt");
    this.#scroll();
  }

  #append(entry: HTMLElement) {
    get("log").append(entry);
    if (get("log").childElementCount > MOST_ENTRIES) get("log").firstChild?.remove();
    this.#scroll();
  }

  #scroll() {
    requestAnimationFrame(() => (get("prompt-panel").scrollTop = get("prompt-panel").scrollHeight));
  }

  /** Whether the key was used. */
  #press(key: string): boolean {
    const { value } = this.#field;
    if (key === "Enter") {
      if (value.trim()) this.#enter(value);
    } else if (key === "Tab" && value !== "" && value !== this.#completed) {
      void this.#complete();
    } else if ((key === "ArrowUp" || key === "ArrowDown") && !value.includes("\n")) {
      if (this.#place === this.#history.length - 1) this.#history[this.#place] = value;
      this.#place = Math.max(0, Math.min(this.#history.length - 1, this.#place + (key === "ArrowUp" ? -1 : 1)));
      this.#field.value = this.#history[this.#place];
    } else {
      return false;
    }
    return true;
  }

  #enter(commands: string) {
    this.#history.splice(-1, 1, commands, "");
    this.#place = this.#history.length - 1;
    this.#field.value = this.#completed = "";
    showTab("prompt");
    this.target.execute(commands);
  }

  async #complete() {
    const { value, selectionStart } = this.#field;
    this.#completed = value;
    const [start, words] = await this.target.complete(value.slice(0, selectionStart));
    if (words.length === 0 || this.#field.value !== value) return;
    let shared = words[0];
    for (const word of words) while (!word.startsWith(shared)) shared = shared.slice(0, -1);
    this.#field.setRangeText(shared, start, selectionStart, "end");
    this.#completed = this.#field.value;
    if (words.length === 1) return;
    showTab("prompt");
    this.log(words.join("  "), "note");
  }
}
