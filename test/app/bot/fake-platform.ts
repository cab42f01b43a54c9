import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { onTestFinished } from "vitest";

/** A loopback server whose handler gets the path and the parsed body, be it JSON or a form. */
export async function serveFake(handle) {
  async function respond(request) {
    const type = request.headers.get("content-type") ?? "";
    const body = type.includes("multipart") ? await formOf(request, type) : JSON.parse((await request.text()) || "{}");
    return handle(new URL(request.url).pathname, body, request);
  }
  const server = createServer(getRequestListener(respond, { overrideGlobalObjects: false }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${server.address().port}` };
}

/** Node's own parser refuses the unquoted names that grammY writes, which are valid. */
async function formOf(request, type) {
  const parts = (await request.text()).split(`--${type.split("boundary=")[1]}`).slice(1, -1);
  return Object.fromEntries(
    parts.map((part) => [/name="?([^";\r]+)/.exec(part)[1], part.slice(part.indexOf("\r\n\r\n") + 4, -2)]),
  );
}
