import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { loadState, saveState } from "../state-file.ts";
import type { RunningWorker, Location } from "./backend.ts";
import type { LayoutTarget } from "./checkout/layout.ts";
import type { Layout } from "./protocol.ts";

const IDLE_MS = 500;

/** What is kept once a location's files are laid out, so that they are never laid out again over the model's work. */
export interface Prepared {
  layout: Layout;
  warnings: string[];
}

/** Keeps a worker running on a location: one that has died is replaced, on the same files, when it is next needed. */
export class Supervisor {
  readonly location: Location;
  readonly #preparedFile: string;
  #prepared: Prepared | undefined;
  #live: Promise<RunningWorker | undefined> = Promise.resolve(undefined);
  #isClosed = false;

  constructor(location: Location) {
    this.location = location;
    this.#preparedFile = join(location.folder, "prepared.json");
  }

  /** Lays out the files, unless an earlier process did. */
  async prepare(target: LayoutTarget): Promise<Prepared & { isNew: boolean }> {
    const file = this.#preparedFile;
    const saved = loadState<Prepared>(file);
    const [{ connection }, layout] = await Promise.all([this.live(), saved?.layout ?? this.location.layout(target)]);
    if (!saved && layout.current !== layout.tree) await this.location.whenWritable();
    const { answer } = await connection.call("prepare", { layout, fresh: !saved });
    this.#prepared = saved ?? { layout, warnings: answer };
    saveState(file, this.#prepared);
    return { ...this.#prepared, isNew: !saved };
  }

  /** Has the next supervisor of this location lay out the files anew. */
  resetLayout(): void {
    rmSync(this.#preparedFile, { force: true });
  }

  live(): Promise<RunningWorker> {
    const earlier = this.#live;
    const next = earlier.then(async (last) => {
      if (this.#isClosed) throw new Error("The workspace is closed.");
      if (last?.connection.isAlive) return last;
      await last?.connection.close();
      const live = await this.location.start();
      const layout = this.#prepared?.layout;
      // If this fails, so does the call that the worker was started for.
      if (layout) live.connection.call("prepare", { layout, fresh: false }).catch(() => {});
      return live;
    });
    // After a rejected call, `close` must still find the earlier worker, to end it.
    this.#live = next.catch(() => earlier);
    return next;
  }

  /** Ends the worker if it has nothing to do and nothing running. */
  async stopIfIdle(): Promise<void> {
    this.#live = this.#live.then(async (last) => {
      // A worker that hangs must not hold up the queue.
      const reply = await Promise.race([
        last?.connection.call("idle", null).catch(() => {}),
        sleep(IDLE_MS, undefined, { ref: false }),
      ]);
      if (reply?.answer && !last?.connection.isBusy) await last?.connection.close();
      return last;
    });
    await this.#live;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await (await this.#live)?.connection.close();
  }
}
