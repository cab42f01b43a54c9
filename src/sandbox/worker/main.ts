// The one process of errand's that runs inside a sandbox. It holds no secret, and the host trusts nothing it says.
import { messageOf } from "../../errors.ts";
import { type Layout, receiveFrames, type Reply, type Request, sendFrame, type WorkerSetup } from "../protocol.ts";
import { createAdviser } from "./advice.ts";
import { runCommand, runServer } from "./command.ts";
import { EditLog } from "./edits.ts";
import { readEntry, writeEntry } from "./files.ts";
import { createGit } from "./git.ts";
import { Jobs } from "./jobs.ts";
import { prepare } from "./prepare.ts";
import { startRelays } from "./relay.ts";
import { Shells } from "./shells.ts";
import { takeSnapshot } from "./snapshot.ts";

// A stray `pkill node` must miss this process, and SIGUSR1 must not open a debugger in it.
process.title = "errand-worker";
for (const name of ["SIGUSR1", "SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => {});

let worker: Promise<Worker> | undefined;
const send = (reply: Reply, bytes?: Buffer): void => sendFrame(process.stdout, reply, bytes);

receiveFrames<Request>(process.stdin, async (request, bytes) => {
  const { id } = request;
  try {
    if (request.name === "start")
      worker = startWorker(request.ask, (call, data) => send({ id: call, data: true }, data));
    const result = await (await worker)?.handle(request, bytes);
    send({ id, answer: result?.answer ?? null }, result?.bytes);
  } catch (error) {
    send({ id, error: messageOf(error) });
  }
});

// However errand ends, its end of these pipes closes.
process.stdin.on("close", stop);
process.stdout.on("error", stop);

async function stop(): Promise<void> {
  try {
    await (await worker)?.stop();
  } finally {
    process.exit();
  }
}

const MAX_HOSTS = 20;

interface Worker {
  handle(request: Request, bytes: Buffer): Promise<{ answer?: unknown; bytes?: Buffer } | void>;
  stop(): Promise<void>;
}

/** `stream` carries a server's output to the host. */
export async function startWorker(given: WorkerSetup, stream: (call: number, data: Buffer) => void): Promise<Worker> {
  const lookedUp = new Set<string>();
  const onLookup = (host: string): unknown => lookedUp.size < MAX_HOSTS && lookedUp.add(host);
  const setup = {
    ...given,
    env: { ...given.env, ...(given.gateway && (await startRelays(given.gateway, given.env, onLookup))) },
  };
  const jobs = new Jobs(setup);
  const shells = new Shells(setup);
  const git = createGit(setup);
  const edits = new EditLog(setup);
  let layout: Layout | undefined;
  let advise: ReturnType<typeof createAdviser> | undefined;

  return {
    async handle({ id, name, ask }, bytes) {
      switch (name) {
        case "start":
          return;
        case "prepare": {
          layout = ask.layout;
          const warnings = ask.fresh ? await prepare(git, setup.root, layout) : [];
          advise = createAdviser(setup.root, layout);
          shells.warm();
          return { answer: warnings };
        }
        case "run": {
          const noteEdits = edits.watch(ask.command, ask.cwd);
          const result = await runCommand(id, ask, { outputDir: setup.outputDir, jobs, shells });
          noteEdits();
          const notes = [result.note, ...jobs.takeNotes(), ...(advise?.(result.output.text) ?? [])].filter(Boolean);
          const answer = { ...result, note: notes.join(" "), lookedUp: [...lookedUp] };
          lookedUp.clear();
          return { answer };
        }
        case "idle":
          return { answer: jobs.isIdle() };
        case "serve":
          return {
            answer: await runServer(id, { ...ask, env: { ...setup.env, ...ask.env } }, jobs, (data) =>
              stream(id, data),
            ),
          };
        case "feed":
          return jobs.feed(ask.call, bytes, ask.end);
        case "abort":
          return jobs.abort(ask.call);
        case "read":
          return readEntry(setup, ask.path, ask.maxBytes, layout);
        case "write":
          return edits.record(writeEntry(setup, ask.path, bytes));
        case "snapshot":
          if (!layout) throw new Error("The workspace is not prepared.");
          return takeSnapshot({ git, root: setup.root, layout, edits }, ask.known);
      }
    },
    stop: () => jobs.killAll(),
  };
}
