import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { messageOf, SetupError } from "../../errors.ts";
import type { RunFlags } from "../cli/run-flags.ts";
import { interrupted } from "../cli/terminal/input.ts";
import { openRegistry } from "../conversation/registry.ts";
import { createRoutes } from "./routes.ts";

export async function serve(flags: RunFlags & { port: number; maxSessions: number }): Promise<void> {
  const token = process.env.ERRAND_SERVER_TOKEN?.trim() ?? "";
  if (!/^[!-~]+$/.test(token)) {
    throw new SetupError(
      "ERRAND_SERVER_TOKEN must hold the token that clients will send, in ASCII with no spaces. " +
        "To make one: export ERRAND_SERVER_TOKEN=$(openssl rand -hex 32)",
    );
  }
  const registry = await openRegistry(flags);
  // The models' SDKs use the same globals, and need the real ones.
  const server = createServer(
    getRequestListener(createRoutes(registry, token).fetch, { overrideGlobalObjects: false }),
  );
  await once(server.listen(flags.port, "127.0.0.1"), "listening").catch((error: unknown) => {
    throw new SetupError(`Cannot listen on port ${flags.port}: ${messageOf(error)}. Give another with --port.`);
  });
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);

  await interrupted();
  const closed = once(server.close(), "close");
  await registry.close();
  // Streams end by themselves with their conversations, apart from those of clients that do not read.
  setTimeout(() => server.closeAllConnections(), 500).unref();
  await closed;
}
