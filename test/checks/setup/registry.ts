import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { tempDir, writeFiles } from "../../support/repo.ts";

/** An npm registry on loopback, in which every package exports its own name. `calls` are the paths under /called/. */
export async function startRegistry({ held = Promise.resolve(), onFinished = onTestFinished } = {}) {
  const [calls, downloads] = [[], []];
  const server = createServer(async ({ url }, response) => {
    const [, first, name] = url.split("/");
    if (first === "called") return response.end(String(calls.push(name)));
    await held;
    const manifest = { name: name ?? first, version: "1.0.0" };
    if (first !== "tarball") {
      const versions = { "1.0.0": { ...manifest, dist: { tarball: `${address}/tarball/${first}/p.tgz` } } };
      response.setHeader("content-type", "application/json");
      return response.end(JSON.stringify({ name: first, "dist-tags": { latest: "1.0.0" }, versions }));
    }
    const cwd = tempDir();
    writeFiles(cwd, {
      "package/package.json": JSON.stringify(manifest),
      "package/index.js": `module.exports = "${name}";`,
    });
    downloads.push(name);
    response.end(execFileSync("tar", ["-cz", "package"], { cwd }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onFinished(() => server.close().closeAllConnections());
  const address = `http://127.0.0.1:${server.address().port}`;
  return {
    calls,
    downloads,
    env: { npm_config_registry: address },
    /** A script that tells the registry who ran it, if it can get there. */
    calling: (who) =>
      `require("http").get("${address}/called/${who}", (reply) => reply.resume()).on("error", () => {});\n`,
  };
}
