import type { TestResult } from "../types.ts";

/** The variables that load hooks, each with its separator. A runner that starts takes errand's entries out of them. */
export const VARIABLES = { PATH: ":", PYTHONPATH: ":", NODE_OPTIONS: " ", SPEC_OPTS: " " };

/** The file in which a wrapper keeps output that the check was told not to print. */
export const UNABRIDGED = "unabridged";

/** A test as its runner gave it, before it has an id. */
export interface RawTest {
  name: string;
  status: TestResult["status"];
  /** Absolute, or relative to the checkout. */
  file?: string;
  /** Where the runner gives no path: how the file's path may end, the likeliest first. */
  guesses?: string[];
  /** What the name is unique in, when that is not the file: a package, a crate or a class. */
  scope?: string;
  message?: string;
  /** The file that threw, where the message holds no JavaScript stack. */
  raisedIn?: string;
  /** The runner ran it again after a failure. */
  retried?: boolean;
}

/** One start of one runner. */
export interface Session {
  runner: string;
  tests: RawTest[];
  complete: boolean;
}

/** Stands for what could not be read, so that the report is not complete. */
export const CUT_SHORT: Session = { runner: "", tests: [], complete: false };

/** A language's way to load code into a runner's process. Its files go into a folder outside the checkout. */
export interface Runtime {
  /** `hooks` is the source of every runner of this runtime. */
  files(hooks: string): Record<string, string>;
  /** Shell lines that set its variables. They can be run twice. */
  activate: string;
  /** Programs that get a wrapper on PATH, since a script may overwrite those variables before it starts them. */
  wrapped?: { programs: string[]; before?: string };
}

/** A runner reports from inside its process, or is read from what the command printed, perhaps with a wrapper's help. */
export type Runner = { runtime: Runtime; hook: string } | { readOutput(lines: string[]): Session[] };
