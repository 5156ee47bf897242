// Calls a worker, and ends it if it must.

import type { Progress } from "../package/tools.js";
import type { Reply, Request, Requests } from "./worker.js";

/** The failure of a request whose answer nobody wants any more. */
export class Abandoned extends Error {}

/** It is compiled once, for all workers. */
const compiled = fetch("tickwire.bin").then(({ ok, status, body }) => {
  if (!ok) throw new Error(`tickwire.bin cannot be fetched: status ${status}`);
  const unpacked = body?.pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compileStreaming(new Response(unpacked, { headers: { "Content-Type": "application/wasm" } }));
});

export class Remote {
  onProgress?: (progress: Progress) => void;
  #worker: Worker | undefined;
  /** The worker answers in order. */
  #waiting: { resolve(result: unknown): void; reject(error: Error): void }[] = [];
  #busySince = 0;

  async call<Name extends keyof Requests>(name: Name, ...args: Parameters<Requests[Name]>) {
    const module = await compiled;
    this.#worker ??= this.#start();
    if (this.#waiting.length === 0) this.#busySince = performance.now();
    this.#worker.postMessage({ module, name, args } satisfies Request);
    return new Promise<ReturnType<Requests[Name]>>((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  /** The milliseconds for which the present request has run. */
  busyFor(): number {
    return this.#waiting.length > 0 ? performance.now() - this.#busySince : 0;
  }

  /** Ends the worker, with all that it holds. The next call starts another. */
  stop(why: Error = new Abandoned()) {
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const { reject } of this.#waiting.splice(0)) reject(why);
  }

  #start(): Worker {
    const worker = new Worker("worker.js", { type: "module" });
    worker.addEventListener("error", () => this.stop(new Error("the page's worker has failed")));
    worker.addEventListener("message", ({ data }: MessageEvent<Reply>) => {
      if (worker !== this.#worker) return;
      if ("progress" in data) return this.onProgress?.(data.progress);
      this.#busySince = performance.now();
      const caller = this.#waiting.shift();
      if ("error" in data) caller?.reject(new Error(data.error));
      else caller?.resolve(data.result);
    });
    return worker;
  }
}
