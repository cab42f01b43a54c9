import { ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import type { ServerProcess } from "../../sandbox/types.ts";

/** The client's own stdio transport would start the server on the host, so this one speaks to it in the sandbox. */
export function sandboxTransport(server: ServerProcess): Transport {
  const buffer = new ReadBuffer();
  const transport: Transport = {
    async start() {
      server.stdin.on("error", (error: Error) => transport.onerror?.(error));
      server.stdout.on("data", receive);
      void server.exited.then(() => transport.onclose?.());
    },
    send: async (message) => void server.stdin.write(serializeMessage(message)),
    close: () => server.kill(),
  };

  function receive(chunk: Buffer): void {
    try {
      buffer.append(chunk);
    } catch {
      // The message is over the client's limit, and nothing after it can be framed.
      void server.kill();
      return;
    }
    for (;;) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        transport.onmessage?.(message);
      } catch {
        // Some servers log to stdout. The line is gone from the buffer, so the next one can be read.
      }
    }
  }
  return transport;
}
