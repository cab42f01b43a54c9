import { PassThrough, Writable } from "node:stream";
import { messageOf } from "../errors.ts";
import type { Connection } from "./connection.ts";
import type { ServerProcess } from "./types.ts";

/** Has a worker run a server, and carries its stdio. */
export function serveOn(connection: Connection, argv: string[], env: Record<string, string>): ServerProcess {
  const call = connection.nextId;
  const stdout = new PassThrough();
  const exited = connection
    .call("serve", { argv, env }, { onData: (data) => stdout.write(data) })
    .then(
      ({ answer }) => answer,
      (error: unknown) => ({ stderr: messageOf(error) }),
    )
    .finally(() => stdout.end());
  // A server that has ended says so through `exited`, so failed calls here tell nothing new.
  const stdin = new Writable({
    write: (bytes: Buffer, _encoding, done) =>
      void connection
        .call("feed", { call }, { bytes })
        .catch(() => {})
        .then(() => done()),
    final: (done) =>
      void connection
        .call("feed", { call, end: true })
        .catch(() => {})
        .then(() => done()),
  });
  return {
    stdin,
    stdout,
    exited,
    async kill() {
      connection.call("abort", { call }).catch(() => {});
      await exited;
    },
  };
}
