import { unlessAborted } from "../../abort.ts";
import type { CommandResult, OpenOptions, Workspace, Workspaces } from "../../sandbox/types.ts";
import { JobShell, mainJob, variablesOf } from "../job.ts";
import { installDependencies } from "../open-job.ts";
import type { RunnerSettings } from "../run.ts";
import { changedDependencies } from "./dependencies.ts";

/** An overlay's options name each layer, and newer kernels allow an option 256 bytes. */
const MAX_LAYERS = 7;
const NOT_STARTED: CommandResult = {
  ending: "aborted",
  output: { text: "", bytes: 0, cut: false },
  refusedHosts: [],
  ms: 0,
};

/** Workspaces in which any check can be run by hand. The `work` one can be read while set-up is still under way. */
export function workspacesAfterSetup(
  settings: RunnerSettings,
  signal: AbortSignal,
  onNotice: (text: string) => void,
): Workspaces {
  const { repo, workspaces, plan, automatic } = settings;
  const job = mainJob(plan);
  const limit = { signal, deadline: Infinity };

  async function openSetUp(options: OpenOptions, early?: Workspace): Promise<Workspace> {
    const result = await automatic;
    const main = result?.jobs[job?.id ?? ""];
    const all = [...(main ? [main] : []), ...Object.values(result?.jobs ?? {})];
    const layers = [...new Set(all.flatMap(({ layer }) => layer ?? []))].slice(0, MAX_LAYERS);
    const environment = {
      env: Object.assign({}, ...all.map(({ env }) => env).reverse()),
      path: all.flatMap(({ path }) => path),
    };
    const workspace = (layers.length === 0 && early) || (await workspaces.open({ ...options, layers }));

    const installed = main?.installed ?? settings.installed ?? repo.head;
    const canInstall = installed && (main?.installs ?? settings.setup).length > 0;
    const changed = canInstall
      ? await changedDependencies(repo, installed, options.tree, settings.workingDirectory)
      : [];
    const install = async (place: Workspace): Promise<string | undefined> => {
      const shell = new JobShell(place, environment, settings.checkTimeoutMs);
      return (await installDependencies(settings, shell, job, changed, limit)).problem;
    };
    /** `npm ci` and its like remove what is there before they fail, so they are tried elsewhere first. */
    const tryInScratch = async (): Promise<string | undefined> => {
      const scratch = await workspaces.open({ ...options, purpose: "scratch", layers });
      return install(scratch).finally(() => scratch.close());
    };
    const problem = changed.length > 0 && ((result && (await tryInScratch())) || (await install(workspace)));
    if (problem && options.purpose === "work" && !signal.aborted) onNotice(problem);

    const variables = variablesOf(workspace, environment);
    let news = [...(result?.failures ?? []), problem || []].flat();
    return {
      ...workspace,
      async run(command, given) {
        const ran = await workspace.run(command, { ...given, env: { ...variables, ...given.env } });
        const note = [...news, ran.note ?? []].flat().join(" ");
        news = [];
        return { ...ran, note: note || undefined };
      },
    };
  }

  return {
    ...workspaces,
    async open(options) {
      if (!automatic || options.purpose !== "work") return unlessAborted(openSetUp(options), signal);
      const early = await workspaces.open(options);
      return replacedWhenReady(early, openSetUp(options, early));
    },
  };
}

/** Reads go to `early` until the other is ready. All that could change a file waits, so nothing is lost by the switch. */
function replacedWhenReady(early: Workspace, opening: Promise<Workspace>): Workspace {
  let current = early;
  let reads: Promise<unknown> = Promise.resolve();
  const ready = opening.then((workspace) => {
    current = workspace;
    if (workspace.close !== early.close) void reads.then(() => early.close());
    return workspace;
  });
  // Whoever waits for it reports a failure.
  ready.catch(() => {});
  const tracked = <T>(read: Promise<T>): Promise<T> => {
    reads = Promise.allSettled([reads, read]).then(() => {});
    return read;
  };
  return {
    ...early,
    read: (path, maxBytes) => tracked(current.read(path, maxBytes)),
    snapshot: (signal) => tracked(current.snapshot(signal)),
    write: async (path, bytes) => (await ready).write(path, bytes),
    serve: async (argv, secrets) => (await ready).serve(argv, secrets),
    beforeSetup: () => (current === early ? early : undefined),
    async run(command, options) {
      const workspace = await unlessAborted(ready, options.signal).catch((error: unknown) => {
        if (!options.signal.aborted) throw error;
      });
      return workspace ? workspace.run(command, options) : NOT_STARTED;
    },
    close: () => current.close(),
  };
}
