import {
  Client,
  ProtocolError,
  ReadBuffer,
  SdkHttpError,
  serializeMessage,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { within } from "../../abort.ts";
import type { McpServer } from "../../policy/types.ts";
import { createFetch } from "../../proxy.ts";
import type { ServerProcess } from "../../sandbox/types.ts";
import { describeExit } from "../tool.ts";
import type { ToolboxSetup } from "../toolbox.ts";

type Mode = "legacy" | "auto";
type Host = Pick<ToolboxSetup, "env" | "onSecret"> & { workspace: Pick<ToolboxSetup["workspace"], "serve"> };

/** Most servers speak the 2025 handshake, and some hang or exit on the newer probe, so that comes second. */
export async function connect(server: McpServer, host: Host, signal: AbortSignal): Promise<Client> {
  const attempt = (mode: Mode): Promise<Client> =>
    "command" in server
      ? overStdio(server, host, mode, signal)
      : overHttp(server, host, StreamableHTTPClientTransport, mode, signal);
  try {
    return await attempt("legacy");
  } catch (error) {
    const status = error instanceof SdkHttpError ? error.status : undefined;
    if (error instanceof ProtocolError || status === 400) return attempt("auto").catch(() => Promise.reject(error));
    if ("command" in server || (status !== 404 && status !== 405)) throw error;
    return overHttp(server, host, SSEClientTransport, "legacy", signal).catch(() => Promise.reject(error));
  }
}

async function overStdio(
  server: Extract<McpServer, { command: string[] }>,
  host: Host,
  mode: Mode,
  signal: AbortSignal,
): Promise<Client> {
  const secrets = Object.fromEntries(server.env.map((name) => [name, secret(name, host)]));
  const process = await host.workspace.serve(server.command, server.env.length > 0 ? secrets : undefined);
  let exit: string | undefined;
  void process.exited.then((ended) => (exit = describeExit(ended)));
  return handshake(sandboxTransport(process), mode, server.timeout, signal, () => exit);
}

async function overHttp(
  server: Extract<McpServer, { url: string }>,
  host: Host,
  Kind: typeof StreamableHTTPClientTransport | typeof SSEClientTransport,
  mode: Mode,
  signal: AbortSignal,
): Promise<Client> {
  const fill = (value: string): string => value.replace(/\$\{(\w+)\}/g, (_, name: string) => secret(name, host).trim());
  const headers = Object.fromEntries(Object.entries(server.headers).map(([name, value]) => [name, fill(value)]));
  const url = new URL(server.url);
  const transport = new Kind(url, { requestInit: { headers }, fetch: createFetch(host.env) });
  return handshake(transport, mode, server.timeout, signal, () => undefined);
}

async function handshake(
  transport: Transport,
  mode: Mode,
  timeout: number,
  signal: AbortSignal,
  exit: () => string | undefined,
): Promise<Client> {
  const client = new Client({ name: "errand", version: "1" }, { versionNegotiation: { mode } });
  try {
    await within(client.connect(transport, { timeout, signal }), timeout, signal);
    return client;
  } catch (error) {
    const ended = error instanceof ProtocolError ? undefined : exit();
    await transport.close();
    throw ended ? new Error(ended, { cause: error }) : error;
  }
}

function secret(name: string, { env, onSecret }: Host): string {
  const value = env[name];
  if (!value) throw new Error(`${name} is not set. Add it to the step's env.`);
  onSecret(value);
  return value;
}

/** The client's own stdio transport would start the server on the host, so this one speaks to it in the sandbox. */
function sandboxTransport(server: ServerProcess): Transport {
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
