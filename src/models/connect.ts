import { lookUp } from "./catalog.ts";
import { resolveEndpoint } from "./endpoint.ts";
import { createModel } from "./model.ts";
import { parseModelNames } from "./names.ts";
import type { Connection, Model } from "./types.ts";

/** Checks the inputs and gives the models in order of use. It loads no SDK and sends nothing. */
export async function connectModels(connection: Connection): Promise<Model[]> {
  const names = parseModelNames(connection.model);
  return Promise.all(
    names.map(async (name) => {
      const endpoint = resolveEndpoint(name.provider, name.provider === names[0]?.provider, connection);
      const entry = Object.entries(connection.settings).find(([id]) => id.toLowerCase() === name.id.toLowerCase());
      const settings = entry?.[1] ?? {};
      return createModel({ ...name, facts: await lookUp(name, settings), effort: settings.effort }, endpoint);
    }),
  );
}
