// Colours Wire by the TextMate grammar that the editors use. None of its rules spans two lines.

import { RangeSetBuilder } from "@codemirror/state";
import { Decoration, type EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";
import grammar from "../../grammar/wire.tmLanguage.json";

interface Rule {
  include?: string;
  name?: string;
  match?: string;
  begin?: string;
  end?: string;
  captures?: Record<string, { name: string } | undefined>;
  patterns?: Rule[];
}

/** Only so much of a line is coloured, which bounds the time and the depth of the search. */
const LONGEST = 1000;
const repository: Record<string, Rule> = grammar.repository;
const expressions = new Map<string, RegExp>();

function matchAt(pattern: string, line: string, at: number): RegExpExecArray | null {
  let expression = expressions.get(pattern);
  if (!expression) {
    // JavaScript has no `\h`, and its `\b` knows only ASCII.
    const letter = String.raw`[\p{L}\p{N}_]`;
    const boundary = `(?:(?<=${letter})(?!${letter})|(?<!${letter})(?=${letter}))`;
    const spellings: Record<string, string> = { "\\h": String.raw`\p{AHex}`, "\\b": boundary };
    expression = new RegExp(pattern.replace(/\\./g, (escape) => spellings[escape] ?? escape), "duy");
    expressions.set(pattern, expression);
  }
  expression.lastIndex = at;
  return expression.exec(line);
}

function flatten(rules: Rule[] = []): Rule[] {
  return rules.flatMap((rule) => {
    if (rule.include) return flatten(rule.include === "$self" ? grammar.patterns : [repository[rule.include.slice(1)]]);
    return (rule.match ?? rule.begin) ? [rule] : flatten(rule.patterns);
  });
}

/** The innermost scope of each character. */
function scopesOf(line: string): (string | undefined)[] {
  const scopes = new Array<string | undefined>(line.length);
  const open: { rule: Rule; inner: Rule[] }[] = [{ rule: {}, inner: flatten(grammar.patterns) }];
  const paint = (rule: Rule, match: RegExpExecArray) => {
    scopes.fill(rule.name, match.index, match.index + match[0].length);
    for (const [group, range] of match.indices?.entries() ?? []) {
      const capture = rule.captures?.[group];
      if (capture && range) scopes.fill(capture.name, ...range);
    }
    return match[0].length;
  };
  const step = (at: number) => {
    const { rule: outer, inner } = open[open.length - 1];
    const end = outer.end && matchAt(outer.end, line, at);
    if (end) {
      open.pop();
      return paint(outer, end);
    }
    for (const rule of inner) {
      const match = matchAt(rule.match ?? rule.begin ?? "", line, at);
      if (!match) continue;
      if (rule.begin) open.push({ rule, inner: flatten(rule.patterns) });
      return paint(rule, match);
    }
    const length = (line.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
    scopes.fill(outer.name, at, at + length);
    return length;
  };
  for (let at = 0; at < line.length; ) at += Math.max(1, step(at));
  return scopes;
}

/** `entity.name.type.wire` gets the classes `entity`, `entity-name` and `entity-name-type`, after `wire-`. */
function classesOf(scope: string): string {
  const parts = scope.split(".").slice(0, -1);
  return parts.map((_, index) => `wire-${parts.slice(0, index + 1).join("-")}`).join(" ");
}

function decorate({ state: { doc }, viewport }: EditorView) {
  const builder = new RangeSetBuilder<Decoration>();
  for (let number = doc.lineAt(viewport.from).number; number <= doc.lineAt(viewport.to).number; number++) {
    const { from, text } = doc.line(number);
    const scopes = scopesOf(text.slice(0, LONGEST));
    for (let start = 0, end = 1; start < scopes.length; end++) {
      const scope = scopes[start];
      if (end < scopes.length && scopes[end] === scope) continue;
      if (scope) builder.add(from + start, from + end, Decoration.mark({ class: classesOf(scope) }));
      start = end;
    }
  }
  return builder.finish();
}

export const highlighting = ViewPlugin.define(
  (view) => ({
    decorations: decorate(view),
    update(update: ViewUpdate) {
      if (update.docChanged || update.viewportChanged) this.decorations = decorate(update.view);
    },
  }),
  { decorations: (plugin) => plugin.decorations },
);
