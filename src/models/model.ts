import { priceOf } from "./catalog.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Client, exchange } from "./exchange.ts";
import { CAUTIOUS_SAMPLING, describeLoaded, OLLAMA_FINGERPRINT } from "./ollama.ts";
import { PROVIDERS } from "./providers.ts";
import type { Model } from "./types.ts";
import type { Target } from "./wires/types.ts";

/** Room for reasoning and a large file. Rate limiters and the ledger both count what is asked for, so ask no more. */
const MOST_OUTPUT = 32_000;
/** For a model that no table lists. Chat servers often refuse a limit above their own. */
const UNLISTED_OUTPUT = { chat: 8192, responses: 16_384, messages: 16_384 };

export function createModel(named: Target, endpoint: Endpoint): Model {
  const { id, provider, facts } = named;
  const target = { ...named, sampling: provider === "ollama" ? CAUTIOUS_SAMPLING : undefined };
  const usualOutput = facts.maxOutput ?? (target.effort ? MOST_OUTPUT : UNLISTED_OUTPUT[PROVIDERS[provider].api]);
  let loading: Promise<Client> | undefined;
  const load = (): Promise<Client> => (loading ??= loadClient(target, endpoint));
  let askedOllama = false;
  const model: Model = {
    id,
    provider,
    context: facts.context,
    maxOutput: Math.min(usualOutput, MOST_OUTPUT, Math.ceil((facts.context ?? Infinity) / 2)),
    vision: facts.vision ?? false,
    price: (usage) => priceOf(facts, usage),
    warm: async () => void (await load()),
    async request(request) {
      const reply = await exchange(await load(), request);
      if (provider === "ollama" && reply.fingerprint === OLLAMA_FINGERPRINT && !askedOllama) {
        askedOllama = true;
        const { context, sampling } = await describeLoaded(endpoint, target.name);
        if (context) model.context = Math.min(context, model.context ?? context);
        if (sampling) target.sampling = sampling;
      }
      return reply;
    },
  };
  return model;
}

async function loadClient(target: Target, endpoint: Endpoint): Promise<Client> {
  const { api } = PROVIDERS[target.provider];
  const wires = {
    chat: () => import("./wires/chat.ts"),
    responses: () => import("./wires/responses.ts"),
    messages: () => import("./wires/messages.ts"),
  };
  const { createWire } = await wires[api]();
  return { target, endpoint, wire: createWire(target, endpoint) };
}
