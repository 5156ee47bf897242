// A level with its files, and the forms in which it arrives: as text, in a link, or dropped.

import type { Game } from "../package/index.js";

export interface Project {
  name: string;
  /** The file that is the level. */
  main: string;
  /** Bytes cannot be edited, and are neither stored nor put in a link. */
  files: Map<string, string | Uint8Array>;
  /** Such as `fix=FollowPlayer coins=3`. */
  flags: string;
  /** It is detected if this is empty. */
  game: Game | "";
}

/** A longer file is shown but not edited, since the browser stores only a few megabytes. */
const LONGEST_TEXT = 500_000;
/** The bytes that a link may unpack to. */
const LONGEST_LINK = 4_000_000;

export const isMap = (path: string) => /\.(map|bsp|ent)$/i.test(path);
const isWire = (path: string) => /\.wire$/i.test(path);

export function projectOf(name: string, files: [string, string | Uint8Array][]): Project {
  return { name, main: files[0][0], files: new Map(files), flags: "", game: "" };
}

export function toText({ name, main, files, flags, game }: Project): string {
  return JSON.stringify({ name, main, flags, game, files: [...files].filter((file) => typeof file[1] === "string") });
}

export function fromText(text: string): Project {
  const { name, main, flags, game, files } = JSON.parse(text);
  const areTexts = (all: unknown[]) => all.every((one) => typeof one === "string");
  const isFile = (file: unknown) => Array.isArray(file) && areTexts([file[0], file[1]]);
  if (!areTexts([name, main, flags, game]) || !Array.isArray(files) || !files.every(isFile)) {
    throw new Error("this is no level");
  }
  return { name, main, flags, game, files: new Map(files) };
}

/** What follows `#level=`. That part of an address is never sent to a server. */
export async function toLink(project: Project): Promise<string> {
  const text = new Blob([toText(project)]);
  if (text.size > LONGEST_LINK) throw new Error("This level is too large for a link.");
  const packed = await new Response(text.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function fromLink(link: string): Promise<Project> {
  const packed = Uint8Array.from(atob(link.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, out) {
      size += chunk.length;
      if (size > LONGEST_LINK) throw new Error("the level is too large");
      out.enqueue(chunk);
    },
  });
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(bounded);
  return fromText(await new Response(stream).text());
}

export async function readDropped(file: File): Promise<[string, string | Uint8Array]> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  if (bytes.length > LONGEST_TEXT || bytes.includes(0)) return [file.name, bytes];
  try {
    return [file.name, new TextDecoder("utf-8", { fatal: true }).decode(bytes)];
  } catch {
    // A map in another encoding must keep its very bytes.
    return [file.name, bytes];
  }
}

export function uses({ files }: Pick<Project, "files">, name: string): boolean {
  return [...files].some(([path, text]) => isWire(path) && typeof text === "string" && text.includes(`"${name}"`));
}

/** Of files that come together, the level is one that no other uses. */
export function findMain(files: Project["files"]): string | undefined {
  const levels = [...files.keys()].filter((path) => isWire(path) || isMap(path));
  return levels.find((path) => !uses({ files }, path)) ?? levels[0];
}
