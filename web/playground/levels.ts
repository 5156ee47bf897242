// Which level is open: an example, one of the user's own, one from a link, or a dropped file.

import { messageOf } from "../package/error.js";
import { get, onClick, tell } from "./dom.js";
import { findMain, fromLink, type Project, projectOf, readDropped, toLink, toText, uses } from "./project.js";
import { Store } from "./store.js";

/** build.js reads these from `examples/`. The first file of each is the level. */
declare const EXAMPLES: [name: string, files: [string, string][]][];

const EXAMPLE = "example:";

export class Levels {
  project = projectOf(...EXAMPLES[0]);
  /** An example has none until it is edited. */
  #key: string | undefined;
  readonly #store = new Store();
  readonly #menu = get<HTMLSelectElement>("levels");

  constructor(private readonly opened: () => void) {
    const picker = get<HTMLInputElement>("picker");
    this.#menu.addEventListener("change", () => this.#open(this.#menu.value));
    onClick("new", () => this.add(projectOf("untitled", [["level.wire", "use std.logic\n\n"]])));
    onClick("delete", () => this.#delete());
    onClick("share", () => this.#share().catch((error) => tell(messageOf(error))));
    onClick("open", () => picker.click());
    picker.addEventListener("change", () => this.#take([...(picker.files ?? [])]).finally(() => (picker.value = "")));
    addEventListener("hashchange", () => this.#followLink());
    addEventListener("storage", () => this.#showMenu());
    addEventListener("beforeunload", (event) => this.#store.hasUnsaved() && event.preventDefault());
    // These come before the editor's own, which would paste the file in.
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, (event) => this.#drag(event), true);
  }

  async start() {
    if (!(await this.#followLink())) this.#open(this.#store.current ?? "");
  }

  /** Call it after each change to the project. */
  save() {
    const before = this.#key;
    if (before === undefined) this.project.name = `my ${this.project.name}`;
    this.#key = this.#store.save(before, this.project);
    if (this.#key !== before) this.#showMenu();
    if (before !== undefined && this.#key !== before) {
      tell(`Another tab has changed this level, so your text is kept as “${this.project.name}”.`);
    }
    this.#remember();
  }

  add(project: Project) {
    this.#open(this.#store.save(undefined, project));
  }

  #open(key: string) {
    const own = key.startsWith(EXAMPLE) ? undefined : this.#store.open(key);
    this.#key = own && key;
    this.project = own ?? projectOf(...(EXAMPLES.find(([name]) => EXAMPLE + name === key) ?? EXAMPLES[0]));
    document.title = `${this.project.name} · Tickwire playground`;
    this.#showMenu();
    this.#remember();
    this.opened();
  }

  #remember() {
    this.#store.current = this.#menu.value;
    if (this.#key !== undefined && this.#store.isUnsaved(this.#key)) {
      tell("This browser will not store your level. Download it or share a link before you leave.");
    }
  }

  #showMenu() {
    get("own-levels").replaceChildren(...this.#store.list().map(([key, { name }]) => new Option(name, key)));
    get("own-levels").hidden = get("own-levels").childElementCount === 0;
    get("examples").replaceChildren(...EXAMPLES.map(([name]) => new Option(name, EXAMPLE + name)));
    this.#menu.value = this.#key ?? EXAMPLE + this.project.name;
    get("delete").hidden = this.#key === undefined;
  }

  #delete() {
    if (this.#key === undefined || !confirm(`Delete “${this.project.name}” for good?`)) return;
    this.#store.remove(this.#key);
    this.#open(this.#store.list()[0]?.[0] ?? "");
  }

  async #share() {
    if ([...this.project.files.values()].some((content) => typeof content !== "string")) {
      throw new Error("A link holds only files that can be edited here. For a map, import it as Wire and share that.");
    }
    const field = get<HTMLInputElement>("link");
    field.value = new URL(`#level=${await toLink(this.project)}`, location.href).href;
    get("copied").textContent = "";
    get<HTMLDialogElement>("sharing").showModal();
    field.select();
    const isCopied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false);
    get("copied").textContent = isCopied ? "It is on your clipboard." : "Copy it with Ctrl+C.";
  }

  async #followLink(): Promise<boolean> {
    if (!location.hash.startsWith("#level=")) return false;
    const project = await fromLink(location.hash.slice("#level=".length)).catch(() => undefined);
    if (!project) {
      tell("This link holds no level that can be opened. It may have been cut short.");
      return false;
    }
    const content = (level: Project) => toText({ ...level, name: "" });
    const same = this.#store.list().find(([, own]) => content(own) === content(project));
    if (same) this.#open(same[0]);
    else this.add(project);
    // A reload must show the edits, and not the link again.
    if (!this.#store.hasUnsaved()) history.replaceState(null, "", location.pathname + location.search);
    return true;
  }

  #drag(event: DragEvent) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") void this.#take([...event.dataTransfer.files]);
  }

  async #take(dropped: File[]) {
    if (dropped.length === 0) return;
    const read = await Promise.all(dropped.map(readDropped)).catch(() => undefined);
    if (!read) return tell("That could not be read. Drop files, and no folders.");
    const [files, { project }] = [new Map(read), this];
    const belongsHere = (name: string) =>
      typeof project.files.get(name) !== "string" && (uses(project, name) || /\.fgd$/i.test(name) || name === project.main);
    const main = findMain(files);
    tell("");
    if ([...files.keys()].every(belongsHere)) {
      for (const file of files) project.files.set(...file);
      this.save();
      this.opened();
    } else if (main === undefined) {
      tell("A level is a .wire, .map, .bsp or .ent file.");
    } else {
      this.add({ ...projectOf(main, read), main });
    }
  }
}
