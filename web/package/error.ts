import type { Diagnostic } from "./types.js";

/**
 * The variants of Rust's `Error`, and two more. `Usage` is an argument of the wrong type, a freed
 * object or a call from inside a callback. `Crashed` is the end of the stack or of the memory.
 */
export type ErrorKind =
  | "Unreadable"
  | "Invalid"
  | "Options"
  | "Foreign"
  | "Host"
  | "NotFound"
  | "Value"
  | "Save"
  | "Usage"
  | "Crashed";

/** Why a call did nothing. What goes wrong in a level's own code is no error, but a `fault` event. */
export class TickwireError extends Error {
  override readonly name = "TickwireError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    /** The level's errors, if it is `Invalid`. */
    readonly diagnostics: Diagnostic[] = [],
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
