import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../errors.ts";
import { makeTempFolder } from "../state-file.ts";
import { commandEnvironment } from "./environment.ts";
import { startSandbox } from "./isolated/backend.ts";
import type { Way } from "./isolated/namespaces.ts";
import { viewOfHost } from "./isolated/view.ts";
import { removeFolder } from "./removal.ts";

/** Starts a real sandbox on an empty folder, to learn whether and how one can be had here. */
export async function probeSandbox(): Promise<{ way: Way } | { problem: string }> {
  const stateDir = makeTempFolder(process.env.RUNNER_TEMP || tmpdir(), "errand-probe-");
  try {
    const root = join(stateDir, "checkout");
    mkdirSync(root);
    const view = viewOfHost(root, [stateDir], [], commandEnvironment([]));
    const contents = { view, checkout: root, gitFolders: [], setupLayers: [] };
    const network = { allow: [], services: [] };
    const { connection, way } = await startSandbox(join(stateDir, "location"), contents, { cwd: root }, network);
    await connection.close();
    return { way };
  } catch (error) {
    return { problem: messageOf(error) };
  } finally {
    await removeFolder(stateDir, true);
  }
}
