// Text from a level, a link or a file only ever becomes text nodes.

export function get<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function button(children: (Node | string)[], className: string, act: () => void): HTMLButtonElement {
  const made = make("button", children, className) as HTMLButtonElement;
  made.addEventListener("click", act);
  return made;
}

export function onClick(id: string, act: () => void) {
  get(id).addEventListener("click", act);
}

export const counted = (count: number, noun: string) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Messages put names and code in backquotes. */
export function withCode(text: string): (Node | string)[] {
  return text.split(/`([^`]*)`/).map((part, index) => (index % 2 === 0 ? part : make("code", [part])));
}

/** A message at the top of the page, until it is closed or replaced. */
export function tell(message: string) {
  get("message-text").textContent = message;
  get("message").hidden = message === "";
}

export function download(name: string, content: Uint8Array | string) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([content as BlobPart], { type: "application/octet-stream" }));
  link.download = name.replace(/.*\//, "");
  link.click();
  URL.revokeObjectURL(link.href);
}
