import { SetupError } from "../errors.ts";
import { lookUp } from "./catalog.ts";
import { resolveEndpoint } from "./endpoint.ts";
import { createModel } from "./model.ts";
import { parseModelNames } from "./names.ts";
import { type Provider, PROVIDERS } from "./providers.ts";
import type { Connection, Model } from "./types.ts";

/** Checks the inputs and gives the models in order of use. It loads no SDK and sends nothing. */
export async function connectModels(connection: Connection): Promise<Model[]> {
  const names = parseModelNames(connection.model);
  return Promise.all(
    names.map(async (name) => {
      const endpoint = resolveEndpoint(name.provider, name.provider === names[0]?.provider, connection);
      const entry = Object.entries(connection.settings).find(([id]) => id.toLowerCase() === name.id.toLowerCase());
      const settings = entry?.[1] ?? {};
      const { flex: sellsFlex }: Provider = PROVIDERS[name.provider];
      const flex = settings.tier ? settings.tier === "flex" : sellsFlex && connection.scheduled;
      // What a compatible gateway offers is for its user to know.
      if (flex && !sellsFlex && name.provider !== "compatible") {
        throw new SetupError(
          `"${name.provider}" sells no cheaper flex tier. Remove "tier" under models."${name.id}" in the policy.`,
        );
      }
      const facts = await lookUp(name, settings, endpoint.vertex?.region);
      return createModel({ ...name, facts, flex, effort: settings.effort ?? facts.defaultEffort }, endpoint);
    }),
  );
}
