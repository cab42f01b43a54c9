import { createHash } from "node:crypto";
import { type CallToolResult, type Client, SdkHttpError, type Tool as RemoteTool } from "@modelcontextprotocol/client";
import { within } from "../../abort.ts";
import { messageOf } from "../../errors.ts";
import { isRecord } from "../../json.ts";
import { judgeTool } from "../../policy/commands.ts";
import type { McpServer } from "../../policy/types.ts";
import { coerceTypes, parametersFor } from "../arguments.ts";
import { readImage } from "../read/image.ts";
import { type Tool, type ToolContext, type ToolSet, withOverflowSaved } from "../tool.ts";
import type { ToolboxSetup } from "../toolbox.ts";
import type { ToolResult } from "../types.ts";
import { connect } from "./connect.ts";

const MAX_NAME = 64;
const MAX_DESCRIPTION = 1024;
const CLOSE_WAIT_MS = 2000;
const MAX_IMAGES = 4;

/** A server's tools. One that cannot be reached is reported, and has none. */
export async function openMcpServer(name: string, server: McpServer, setup: ToolboxSetup): Promise<ToolSet> {
  let connection: Promise<Client> | undefined;

  /** A server that has died since the last call is started again. */
  function connected(signal: AbortSignal): Promise<Client> {
    const forget = (): void => (connection = undefined);
    connection ??= connect(server, setup, signal).then(
      (client) => Object.assign(client, { onclose: forget }),
      (error: unknown) => {
        forget();
        throw error;
      },
    );
    return connection;
  }

  async function close(): Promise<void> {
    const client = await connection?.catch(() => undefined);
    const transport = client?.transport as { terminateSession?(): Promise<void> } | undefined;
    const terminating = transport?.terminateSession?.();
    if (terminating) await within(terminating, CLOSE_WAIT_MS).catch(() => {});
    await client?.close();
  }

  function offer({ name: remote, description = "", inputSchema, annotations }: RemoteTool): Tool {
    const fullName = `mcp__${name}__${remote}`;
    const offeredName = fitName(fullName);
    const { parameters, isWrapped } = parametersFor(inputSchema, "input");
    return {
      definition: { name: offeredName, description: description.slice(0, MAX_DESCRIPTION), parameters },
      concurrent: annotations?.readOnlyHint === true,
      label: (args) => `${name}: ${remote} ${JSON.stringify(args)}`,
      async run(args, context) {
        const { signal } = context;
        // A rule may spell the tool as its server does.
        const verdict = judgeTool(context.policy, fullName);
        if (verdict.decision === "deny" || judgeTool(context.policy, offeredName).decision === "allow")
          await context.permit(verdict);
        try {
          const client = await connected(signal);
          const { input } = coerceTypes(args, parameters);
          const call = {
            name: remote,
            arguments: coerceTypes(isWrapped && isRecord(input) ? input : args, inputSchema),
          };
          return await toToolResult(await client.callTool(call, { timeout: server.timeout, signal }), context);
        } catch (error) {
          throw new Error(`The MCP server ${name} failed: ${explain(error)}`, { cause: error });
        }
      },
    };
  }

  async function list(client: Client): Promise<RemoteTool[]> {
    return (await client.listTools(undefined, { timeout: server.timeout, signal: setup.signal })).tools;
  }

  /** The first request needs only the list. A server that cannot give it yet may be one that set-up installs. */
  async function listBeforeSetup(): Promise<RemoteTool[] | undefined> {
    const workspace = "command" in server && setup.workspace.beforeSetup?.();
    if (!workspace) return undefined;
    const client = await connect(server, { ...setup, workspace }, setup.signal);
    return list(client).finally(() => client.close());
  }

  try {
    const tools = (await listBeforeSetup().catch(() => undefined)) ?? (await list(await connected(setup.signal)));
    return { tools: [...new Map(tools.map((tool) => [tool.name, offer(tool)])).values()], close };
  } catch (error) {
    await close();
    const text = `The MCP server ${name} (mcp.${name} in ${setup.policy.file}) is left out: ${explain(error)}`;
    if (!setup.signal.aborted) setup.emit({ type: "notice", text });
    return { tools: [], close };
  }
}

/** Providers take only short names of letters, digits, `_` and `-`. The hash keeps two altered names apart. */
function fitName(name: string): string {
  if (name.length <= MAX_NAME && /^[\w-]+$/.test(name)) return name;
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 6);
  return `${name.replace(/[^\w-]/g, "_").slice(0, MAX_NAME - 7)}_${hash}`;
}

/** Node's fetch says only "fetch failed", and keeps the reason in its cause. */
function explain(error: unknown): string {
  const cause = error instanceof TypeError && error.cause ? ` (${messageOf(error.cause)})` : "";
  const status = error instanceof SdkHttpError ? `HTTP ${error.status}: ` : "";
  return (status + messageOf(error) + cause).slice(0, 1000);
}

async function toToolResult(result: CallToolResult, { workspace, vision }: ToolContext): Promise<ToolResult> {
  const parts = result.content.map((block): Pick<ToolResult, "text" | "images"> => {
    switch (block.type) {
      case "text":
        return { text: block.text };
      case "image": {
        const bytes = Buffer.from(block.data, "base64");
        return readImage(bytes, bytes.length, vision) ?? { text: `[${block.mimeType}, which cannot be shown]` };
      }
      case "resource":
        return { text: "text" in block.resource ? block.resource.text : `[binary resource ${block.resource.uri}]` };
      case "resource_link":
        return { text: `[resource ${block.name}: ${block.uri}]` };
      default:
        return { text: `[${block.type}, which cannot be shown]` };
    }
  });
  // A server that gives structured content usually repeats it as text.
  const text = parts.map((part) => part.text).join("\n") || JSON.stringify(result.structuredContent) || "[no output]";
  const images = parts.flatMap((part) => part.images ?? []).slice(0, MAX_IMAGES);
  return {
    text: await withOverflowSaved(text, workspace),
    isError: result.isError === true,
    ...(images.length > 0 && { images }),
  };
}
