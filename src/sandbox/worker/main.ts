// The one process of errand's that runs inside a sandbox. It holds no secret, and the host trusts nothing it says.
import { messageOf } from "../../errors.ts";
import { type Reply, type Request, receiveFrames, sendFrame } from "../protocol.ts";
import { type Worker, startWorker } from "./worker.ts";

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
