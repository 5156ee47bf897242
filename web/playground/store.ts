// Keeps each level that has been edited or opened, under a key of its own, so that none replaces another.

import { fromText, type Project, toText } from "./project.js";

const [LEVEL, CURRENT] = ["tickwire:level:", "tickwire:current"];

/** A browser may refuse storage altogether, or be full. */
function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export class Store {
  /** What this tab has open or has failed to store, with the text that it last saw stored. */
  readonly #known = new Map<string, { project: Project; stored: string | undefined }>();

  /** Keys and levels, the newest first. */
  list(): [string, Project][] {
    const stored = attempt(() => Object.keys(localStorage).filter((key) => key.startsWith(LEVEL))) ?? [];
    const keys = [...new Set([...stored, ...this.#known.keys()])].sort().reverse();
    return keys.flatMap((key) => {
      const project = this.#known.get(key)?.project ?? attempt(() => fromText(localStorage[key]));
      return project ? [[key, project]] : [];
    });
  }

  open(key: string): Project | undefined {
    const [known, stored] = [this.#known.get(key), attempt<string>(() => localStorage[key])];
    if (known && (known.stored === stored || this.isUnsaved(key))) return known.project;
    const project = attempt(() => fromText(stored ?? ""));
    if (project) this.#known.set(key, { project, stored });
    return project ?? known?.project;
  }

  /** Gives its key. That is a new one if it had none, or if another tab has written under it since. */
  save(key: string | undefined, project: Project): string {
    let stored = key && attempt<string>(() => localStorage[key ?? ""]);
    if (key === undefined || stored !== this.#known.get(key)?.stored) {
      if (key !== undefined) this.#known.delete(key);
      project.name = this.#freeName(project.name);
      key = `${LEVEL}${Date.now()}-${Math.random().toString(36).slice(2)}`;
      stored = undefined;
    }
    if (hasText(project)) stored = attempt(() => (localStorage[key] = toText(project))) ?? stored;
    this.#known.set(key, { project, stored });
    return key;
  }

  remove(key: string) {
    this.#known.delete(key);
    attempt(() => localStorage.removeItem(key));
  }

  isUnsaved(key: string): boolean {
    const known = this.#known.get(key);
    return known !== undefined && hasText(known.project) && known.stored !== toText(known.project);
  }

  hasUnsaved(): boolean {
    return [...this.#known.keys()].some((key) => this.isUnsaved(key));
  }

  /** A reload returns to this tab's level, and a new tab to the latest of any. */
  get current(): string | undefined {
    return attempt(() => sessionStorage[CURRENT] ?? localStorage[CURRENT]);
  }

  set current(key: string) {
    attempt(() => (localStorage[CURRENT] = sessionStorage[CURRENT] = key));
  }

  #freeName(wanted: string): string {
    const taken = new Set(this.list().map(([, { name }]) => name));
    let name = wanted;
    for (let number = 2; taken.has(name); number++) name = `${wanted} ${number}`;
    return name;
  }
}

function hasText({ files }: Project): boolean {
  return [...files.values()].some((content) => typeof content === "string");
}
