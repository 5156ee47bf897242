// TICKWIRE names the native command, which some tests compare with.

import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/**
 * Gives what it prints.
 * @param {string[]} args
 */
export function native(...args) {
  const command = resolve(root, process.env.TICKWIRE ?? "target/debug/tickwire");
  return execFileSync(command, args, { cwd: root, encoding: "utf8", stdio: "pipe" });
}
