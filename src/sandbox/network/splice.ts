import type { Duplex } from "node:stream";

/** Joins two connections until either fails or both have ended. */
export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.pipe(to);
    from.on("error", () => to.destroy());
    from.on("close", () => to.end(() => to.destroy()));
  }
}
