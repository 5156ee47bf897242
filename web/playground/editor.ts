// The editor, with a tab for each file, and the list of problems under it.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentService, indentUnit } from "@codemirror/language";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { EditorState, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import type { Diagnostic, Location } from "../package/index.js";
import { button, counted, get, onClick, tell, withCode } from "./dom.js";
import { highlighting } from "./highlight.js";
import { isMap, type Project } from "./project.js";

/** More would bury the first, which is usually the cause. */
const MOST_PROBLEMS = 500;

/** A line is as deep as the one above it, but for the brackets that end that and start this. */
const indentation = indentService.of((context, at) => {
  const line = context.lineAt(at, 1);
  const above = context.lineAt(context.simulatedBreak === at ? at : Math.max(0, line.from - 1), -1);
  const levels = Number(/[{[(]\s*$/.test(above.text)) - Number(/^\s*[}\])]/.test(context.textAfterPos(at)));
  return Math.max(0, context.countColumn(/^\s*/.exec(above.text)?.[0] ?? "") + levels * context.unit);
});

const WIRE = [
  lineNumbers(),
  highlightActiveLine(),
  highlightSpecialChars(),
  highlightSelectionMatches(),
  history(),
  bracketMatching(),
  closeBrackets(),
  highlighting,
  indentation,
  indentOnInput(),
  indentUnit.of("    "),
  EditorState.languageData.of(() => [
    { commentTokens: { line: "//" }, indentOnInput: /^\s*\}$/, closeBrackets: { brackets: ["(", "[", "{", '"'] } },
  ]),
  keymap.of([
    ...closeBracketsKeymap,
    // That key verifies.
    ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
    ...historyKeymap,
    ...searchKeymap,
    ...lintKeymap,
    indentWithTab,
  ]),
];

function offsetOf(doc: Text, { line, column }: Location): number {
  if (line > doc.lines) return doc.length;
  const { from, text } = doc.line(Math.max(1, line));
  return from + [...text.slice(0, 2 * column)].slice(0, column - 1).join("").length;
}

export class Editor {
  path = "";
  #project: Project | undefined;
  #diagnostics: Diagnostic[] = [];
  /** Each file keeps its cursor and what can be undone. */
  readonly #states = new Map<string, EditorState>();
  readonly #view = new EditorView({ parent: get("editor") });

  constructor(private readonly changed: () => void) {
    onClick("add-file", () => this.#addFile());
    onClick("remove-file", () => this.#removeFile());
  }

  open(project: Project) {
    this.#project = project;
    this.#states.clear();
    this.#diagnostics = [];
    this.path = "";
    this.#show(project.main);
  }

  /** Replaces the open file's text, as an edit that can be undone. */
  replace(text: string) {
    const { doc, selection } = this.#view.state;
    const anchor = Math.min(selection.main.head, text.length);
    if (text !== doc.toString()) this.#view.dispatch({ changes: { from: 0, to: doc.length, insert: text }, selection: { anchor } });
  }

  showDiagnostics(all: Diagnostic[], remark = "") {
    const isError = ({ severity }: Diagnostic) => severity === "error";
    const errors = all.filter(isError);
    this.#diagnostics = [...errors, ...all.filter((one) => !isError(one))].slice(0, MOST_PROBLEMS);
    const counts = [[errors.length, "error"], [all.length - errors.length, "warning"]] as const;
    const summary = counts.filter(([count]) => count > 0).map(([count, noun]) => counted(count, noun));
    if (all.length > MOST_PROBLEMS) summary.push(`the first ${MOST_PROBLEMS} are listed`);
    const verdict = errors.length > 0 ? "error" : all.length > 0 ? "warning" : "fine";
    this.#summarise(verdict, [summary.join(", ") || "No problems", remark].filter(Boolean).join(" · "));
    get("problems").replaceChildren(...this.#diagnostics.map((one) => make("li", [this.#problemRow(one)])));
    this.#underline();
  }

  /** For a level that could not be checked at all. */
  showFailure(message: string) {
    this.showDiagnostics([]);
    this.#summarise("error", "Not checked");
    get("problems").replaceChildren(make("li", [make("p", [message], "problem error")]));
  }

  #summarise(className: string, textContent: string) {
    Object.assign(get("summary"), { className, textContent });
  }

  #problemRow({ severity, code, message, hint, location, end, site }: Diagnostic): HTMLElement {
    const entity = site ? ` · ${site.classname} #${site.entity}` : "";
    const place = make("small", [`${location.file}:${location.line}${entity} · ${code}`]);
    return button([...withCode(message), " ", place, make("em", withCode(hint ?? ""))], `problem ${severity}`, () => {
      if (!this.#project?.files.has(location.file)) return;
      this.#show(location.file);
      const [anchor, head] = [location, end].map((at) => offsetOf(this.#view.state.doc, at));
      this.#view.dispatch({ selection: { anchor, head }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
      this.#view.focus();
    });
  }

  #underline() {
    const { state } = this.#view;
    const here = this.#diagnostics.filter(({ location }) => location.file === this.path && state.doc.length > 0);
    const marks = here.map(({ severity, message, hint, location, end }) => {
      const [from, to] = [location, end].map((at) => offsetOf(state.doc, at));
      return { from, to: Math.max(from, to), severity, message: hint ? `${message}\n${hint}` : message };
    });
    this.#view.dispatch(setDiagnostics(state, marks));
  }

  #show(path: string) {
    const project = this.#project;
    if (!project || path === this.path) return;
    if (this.path) this.#states.set(this.path, this.#view.state);
    this.path = path;
    this.#view.setState(this.#states.get(path) ?? this.#stateOf(project, path));
    this.#underline();
    const hadFocus = get("files").contains(document.activeElement);
    const tabs = [...project.files.keys()].map((name) => {
      return Object.assign(button([name], "tab", () => this.#show(name)), { ariaCurrent: String(name === path) });
    });
    get("files").replaceChildren(...tabs);
    if (hadFocus) tabs.find((tab) => tab.ariaCurrent === "true")?.focus();
    get("remove-file").hidden = path === project.main;
  }

  #stateOf(project: Project, path: string): EditorState {
    const content = project.files.get(path) ?? new Uint8Array();
    // A map's brushes are long lines of numbers.
    const extensions = [WIRE, EditorView.contentAttributes.of({ "aria-label": path }), isMap(path) ? [] : EditorView.lineWrapping];
    if (typeof content !== "string") {
      const doc = content.includes(0) ? "" : new TextDecoder("windows-1252").decode(content);
      const note = content.length > 0 ? "This file is not text. Import it as Wire to read and edit it." : "Drop this file here again.";
      return EditorState.create({ doc, extensions: [extensions, placeholder(note), EditorState.readOnly.of(true)] });
    }
    const keep = EditorView.updateListener.of(({ docChanged, state }) => {
      if (!docChanged) return;
      project.files.set(path, state.doc.toString());
      this.changed();
    });
    return EditorState.create({ doc: content, extensions: [extensions, keep] });
  }

  #addFile() {
    const typed = prompt("The new file's name, such as rooms/cellar.wire")?.trim().replaceAll("\\", "/");
    if (!typed || !this.#project) return;
    const path = /\.\w+$/.test(typed) ? typed : `${typed}.wire`;
    if (path.split("/").some((part) => ["", ".", ".."].includes(part))) return tell(`“${typed}” is no name for a file.`);
    if (!this.#project.files.has(path)) this.#project.files.set(path, "");
    this.#show(path);
    this.#view.focus();
    this.changed();
  }

  #removeFile() {
    const { path } = this;
    if (!this.#project || !confirm(`Delete ${path} for good?`)) return;
    this.#project.files.delete(path);
    this.#show(this.#project.main);
    this.#states.delete(path);
    this.changed();
  }
}
