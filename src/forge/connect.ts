import type { Connection } from "./client.ts";
import type { Forge } from "./forge.ts";
import { Gitea } from "./gitea.ts";
import { GitHub } from "./github.ts";

const FORGES = { github: GitHub, gitea: Gitea };

/** Sends nothing yet. */
export function connectForge(connection: Connection): Forge {
  return new FORGES[connection.context.forge](connection);
}
