import type { Network } from "../policy/types.ts";

/** A command's stdout and stderr together, made fit for a model to read. */
export interface Output {
  text: string;
  /** The true size, before anything was cut. */
  bytes: number;
  /** Whether lines were folded or left out of `text`. */
  cut: boolean;
}

export interface CommandOptions {
  timeoutMs: number;
  /** Aborting kills the command as a timeout does; the result still arrives. */
  signal: AbortSignal;
  /** Returns after a moment with the first output, and lets the command live until the workspace closes. */
  background?: boolean;
  /** Relative to the checkout. The default is the working directory. */
  cwd?: string;
  env?: Record<string, string>;
  /** Characters of output to keep. The default is about 10,000. */
  outputLimit?: number;
  /** The command prints files or diffs, so its output is kept as it is, unless it turns out to be a log. */
  isReading?: boolean;
}

export interface CommandResult {
  /** `killed`: a ceiling or the sandbox's death ended it, and `note` says which. */
  ending: "exited" | "timeout" | "aborted" | "killed" | "running";
  exitCode?: number;
  output: Output;
  /** Where commands can search the whole output, when it was cut or is still growing. */
  savedTo?: string;
  note?: string;
  /** Hosts that the proxy refused while it ran. */
  refusedHosts: { host: string; reason: string; mend: string }[];
  ms: number;
}

/** `path` is absolute, with symbolic links resolved inside the workspace. */
export type Entry = { path: string } & (
  | { kind: "file"; bytes: Buffer; size: number }
  | { kind: "folder"; names: string[] }
  | { kind: "missing"; isHidden?: boolean }
  | { kind: "special" }
);

/** A long-lived server that speaks over stdio, such as an MCP or a language server. */
export interface ServerProcess {
  stdin: NodeJS.WritableStream;
  stdout: NodeJS.ReadableStream;
  /** Settles when it ends, with the end of its stderr. */
  exited: Promise<{ exitCode?: number; stderr: string }>;
  kill(): Promise<void>;
}

export interface Snapshot {
  /** Its objects are in the trusted repository. */
  tree: string;
  /** Edits that a tree cannot carry: inside a submodule, over the size limit, or to a file left by an earlier step. */
  warnings: string[];
  /** Whether any of those was surely meant to be part of the change. */
  hasLostEdits?: boolean;
  /** Files in the working directory that a sparse, partial clone never fetched. No check can have seen them. */
  missingFiles?: string[];
}

export interface Workspace {
  /** The checkout's absolute path, as commands see it. */
  readonly root: string;
  /** The absolute path where commands start, and that relative paths start from. */
  readonly cwd: string;
  /** A folder outside the checkout, for this workspace's tools and temporary files. */
  readonly temp: string;
  /** The variables that every command starts with. */
  readonly env: Readonly<Record<string, string>>;
  run(command: string, options: CommandOptions): Promise<CommandResult>;
  /** `secrets` are variables for this server alone, which then gets a sandbox of its own on the job's checkout. */
  serve(argv: string[], secrets?: Record<string, string>): Promise<ServerProcess>;
  /** While `serve` would wait for set-up, a place that does not. It lacks the packages, and its files are thrown away. */
  beforeSetup?(): Pick<Workspace, "serve"> | undefined;
  /** Gives at most `maxBytes` of a file; 0 only resolves the path. Folder names end in a slash. */
  read(path: string, maxBytes: number): Promise<Entry>;
  /** Makes parent folders, keeps an existing file's mode, and rejects a path outside the checkout and /tmp. */
  write(path: string, bytes: Buffer): Promise<void>;
  snapshot(signal: AbortSignal): Promise<Snapshot>;
  /** Ends every process in it. */
  close(): Promise<void>;
}

/** What all the commands of one workspace may use together. The command that crosses a ceiling is killed. */
export interface Ceilings {
  processes: number;
  memoryBytes: number;
  diskBytes: number;
}

/** Plain data, so that the post step can reopen what the main step left. */
export interface WorkspaceSettings {
  sandbox: "required" | "off";
  /** Relative to the checkout. */
  workingDirectory: string;
  /** The policy's `files.hide`, `files.expose`, `env` and `network`. */
  hide: string[];
  expose: string[];
  env: string[];
  network: Network;
  /** Of what the job left outside git, commands then see only installed packages. */
  fromStranger?: boolean;
  /** The defaults follow from the size of the machine. */
  ceilings?: Partial<Ceilings>;
}

export interface OpenOptions {
  /** What HEAD is in the workspace's private git directory. */
  commit: string;
  /** What tracked files hold. Ignored files stay as the job prepared them. */
  tree: string;
  /**
   * `work`: the one that the model changes. It outlives a crash: opening it again from the same state folder
   * gives back its files. `proof`: fresh and disposable, never beside running commands of another.
   * `scratch`: disposable, and used at the same time as others.
   */
  purpose: "work" | "proof" | "scratch";
  /**
   * What set-up installed, laid over the job's files. Where two layers hold a file, the first wins.
   * Opening `work` with layers replaces one that was opened without them. From then on it has them, after a crash too.
   */
  layers?: string[];
}

export interface Workspaces {
  readonly sandboxed: boolean;
  /** Rejects with a SetupError that names the fix when no sandbox can be had. */
  open(options: OpenOptions): Promise<Workspace>;
  /**
   * Runs `install` in a workspace that holds this commit and nothing else of the checkout, and that reaches public hosts
   * and the job's registries. It gets none of the policy's grants. What it writes becomes the layer `name`, and no process
   * outlives it. Build one layer at a time, and all before any is used. Absent without a sandbox.
   */
  buildLayer?(
    name: string,
    commit: string,
    install: (workspace: Workspace) => Promise<void>,
  ): Promise<{ hosts: string[] }>;
  /** Closes all that are open, and removes their files unless `keep` is set. */
  close(options?: { keep?: boolean }): Promise<void>;
}
