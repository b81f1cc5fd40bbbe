import { setTimeout as pause } from "node:timers/promises";

export const PATIENCE_MS = 120_000;

/** Retries `check` until it stops throwing, and gives its result. Time running out shows its last failure. */
export async function eventually<T>(check: () => T | PromiseLike<T>): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await pause(100);
    }
  }
}
