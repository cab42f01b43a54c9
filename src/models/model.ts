import { SetupError } from "../errors.ts";
import { isLocalHost } from "../hosts.ts";
import { lookUp, priceOf, priceOnTier } from "./catalog.ts";
import { type Endpoint, resolveEndpoint } from "./endpoint.ts";
import { ModelError } from "./error.ts";
import { type Client, exchange } from "./exchange.ts";
import { CAUTIOUS_SAMPLING, describeLoaded, OLLAMA_FINGERPRINT } from "./ollama.ts";
import { parseModelNames, type Provider, PROVIDERS } from "./providers.ts";
import type { Connection, Model, ModelRequest, Reply } from "./types.ts";
import type { Target } from "./wires/types.ts";

/** Room for reasoning and a large file. Rate limiters and the ledger count what is asked for, so start with no more. */
const USUAL_OUTPUT = 32_000;
/** For a model that no table lists. Chat servers often refuse a limit above their own. */
const UNLISTED_OUTPUT = { chat: 8192, responses: 16_384, messages: 16_384 };

/** Each loads its SDK, so only the one in use is imported. */
const WIRES = {
  chat: () => import("./wires/chat.ts"),
  responses: () => import("./wires/responses.ts"),
  messages: () => import("./wires/messages.ts"),
};

export function createModel(named: Target, endpoint: Endpoint): Model {
  const { id, provider, facts } = named;
  const { api } = PROVIDERS[provider];
  const target = { ...named, sampling: provider === "ollama" ? CAUTIOUS_SAMPLING : undefined };
  const listedOutput = facts.maxOutput ?? (target.effort ? USUAL_OUTPUT : UNLISTED_OUTPUT[api]);
  const outputLimit = Math.min(listedOutput, Math.ceil((facts.context ?? Infinity) / 2));
  let loading: Promise<Client> | undefined;
  const load = (): Promise<Client> =>
    (loading ??= WIRES[api]().then(async ({ createWire }) => ({
      target,
      endpoint,
      wire: await createWire(target, endpoint),
    })));
  let askedOllama = false;
  let flex = target.flex;
  let flexWindow: { deadline: number; until: number } | undefined;

  /** Flex is slower, so it gets the first half of the time, and is given up for good once it refuses or stalls. */
  async function send(request: ModelRequest): Promise<Reply> {
    const client = await load();
    const { deadline = Infinity } = request;
    if (flexWindow?.deadline !== deadline) flexWindow = { deadline, until: (Date.now() + deadline) / 2 };
    const left = flexWindow.until - Date.now();
    if (!flex || left <= 0) return exchange(client, request);
    try {
      return await exchange(client, request, { waitMs: Math.min(endpoint.idleMs, Math.max(left / 2, 5000)) });
    } catch (error) {
      if (!(error instanceof ModelError) || error.failure.began || error.failure.action === "compact") throw error;
      flex = false;
      const message = `The flex tier did not take the request, so errand goes on at standard prices. ${error.message}`;
      throw new ModelError(message, { ...error.failure, action: "retry", retryAfterMs: 0 }, { cause: error });
    }
  }

  const model: Model = {
    id,
    provider,
    context: facts.context,
    maxOutput: Math.min(outputLimit, USUAL_OUTPUT),
    outputLimit,
    vision: facts.vision ?? false,
    price: (usage) => priceOf(facts, usage),
    isHosted: !isLocalHost(new URL(endpoint.url).hostname),
    warm: async () => void (await load()),
    async request(request) {
      const reply = await send(request);
      if (provider === "ollama" && reply.fingerprint === OLLAMA_FINGERPRINT && !askedOllama) {
        askedOllama = true;
        const { context, sampling } = await describeLoaded(endpoint, target.name);
        if (context) model.context = Math.min(context, model.context ?? context);
        if (sampling) target.sampling = sampling;
      }
      return { ...reply, cost: reply.cost ?? (reply.usage && priceOnTier(target, reply.usage, reply.tier)) };
    },
  };
  // A thinking budget must be below the output limit, and a request without the budget would miss the cache.
  const canRefresh = api === "messages" && !(facts.thinking === "budget" && target.effort !== "none");
  if (canRefresh && endpoint.cacheLifetimeMs > 0) {
    model.cache = {
      lifetimeMs: endpoint.cacheLifetimeMs,
      refresh: async (request) => (await exchange(await load(), { ...request, maxOutput: 0 })).usage,
    };
  }
  return model;
}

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
