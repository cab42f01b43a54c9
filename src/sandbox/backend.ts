import type { LayoutTarget } from "./checkout/layout.ts";
import type { Source } from "./checkout/source.ts";
import type { Connection } from "./connection.ts";
import type { Gateway } from "./network/gateway.ts";
import type { Layout } from "./protocol.ts";

/** A way to give commands a place to run: in a sandbox (`isolated/`), or directly on the machine (`in-place/`). */
export interface Backend {
  /** Whether commands are kept from the job and from other workspaces. */
  readonly sandboxed: boolean;
  make(folder: string, source: Source, options: { isWork: boolean; layers: string[] }): Promise<Location>;
  /** Absent where set-up could not be kept from the job's own files. */
  makeForSetup?(source: Source): Promise<SetupLocation>;
  /** Removes what locations left in a folder. */
  remove(folder: string): Promise<void>;
  /** `stopWorkers` ends the workers. */
  close(stopWorkers: () => Promise<unknown>): Promise<unknown>;
}

export interface RunningWorker {
  connection: Connection;
  gateway?: Gateway;
}

/** Where a workspace's files are and how its worker is started: in a sandbox, in the checkout, or in a copy of it. */
export interface Location {
  /** Holds all that the location keeps on disk. */
  readonly folder: string;
  readonly source: Source;
  readonly root: string;
  readonly temp: string;
  readonly env: Record<string, string>;
  /** Plans how its files become those of `target`. */
  layout(target: LayoutTarget): Promise<Layout>;
  /** Starts a worker on the files as they are. The one before it must have ended. */
  start(): Promise<RunningWorker>;
  /** Settles once files may be changed. */
  whenWritable(): Promise<unknown>;
}

/** The one kind of location that reaches public hosts. Only one may be in use at a time. */
export interface SetupLocation extends Location {
  /** The hosts that commands have reached. */
  readonly reached: Set<string>;
  /** Once its worker has ended, keeps what commands wrote as a layer, but not the removal of `concealed` paths. */
  saveLayer(name: string, concealed: string[]): void;
}
