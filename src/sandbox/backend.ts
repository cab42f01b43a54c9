import type { Source } from "./checkout/source.ts";
import type { Connection } from "./connection.ts";
import type { Gateway } from "./network/gateway.ts";

export interface Backend {
  make(folder: string, source: Source, isWork: boolean): Promise<Location>;
  /** `stopWorkers` ends the workers. */
  close(stopWorkers: () => Promise<unknown>): Promise<unknown>;
}

export interface Live {
  connection: Connection;
  gateway?: Gateway;
}

/** Where a workspace's files are and how its worker is started: in a sandbox, in the checkout, or in a copy of it. */
export interface Location {
  /** Holds all that the location keeps on disk. */
  readonly folder: string;
  readonly root: string;
  readonly temp: string;
  readonly env: Record<string, string>;
  readonly inPlace: boolean;
  /** Where commands find the checkout as the job prepared it. */
  readonly original: string;
  /** More lines for its git directories' settings. */
  readonly gitConfig: string;
  /** The worker's path for a borrowed folder. */
  seenAs(folder: string): string;
  /** Starts a worker on the files as they are. The one before it must have ended. */
  start(): Promise<Live>;
  /** Settles once files may be changed. */
  changeable(): Promise<unknown>;
}
