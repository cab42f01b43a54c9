import { messageOf, SetupError } from "../errors.ts";
import { signInToAws, signInToGoogle } from "./clouds.ts";
import type { ProviderName } from "./providers.ts";
import type { Connection, Env } from "./types.ts";

export type Authorize = () => Promise<Record<string, string>>;

/** Credentials other than a stored key. */
export interface SignIn {
  authorize: Authorize;
  /** Replaces the endpoint's `fetch`, where each request must be signed. */
  fetch?: typeof fetch;
  /** How messages name the source of the credentials. */
  variables: string;
}

interface Exchange {
  url: string;
  fetch: typeof fetch;
  env: Env;
  /** The values of the federation's `variables`, in order. */
  ids: [string, string];
  idToken(audience: string): Promise<string>;
}

interface Federation {
  variables: [string, string];
  /** Gives a source of access tokens, which renews them before they expire. */
  start(exchange: Exchange): Promise<() => Promise<string>>;
  headers?: Record<string, string>;
}

const FEDERATIONS: Partial<Record<ProviderName, Federation>> = {
  openai: { variables: ["OPENAI_IDENTITY_PROVIDER_ID", "OPENAI_SERVICE_ACCOUNT_ID"], start: startOpenAi },
  anthropic: {
    variables: ["ANTHROPIC_FEDERATION_RULE_ID", "ANTHROPIC_ORGANIZATION_ID"],
    start: startAnthropic,
    headers: { "anthropic-beta": "oauth-2025-04-20" },
  },
  azure: { variables: ["AZURE_CLIENT_ID", "AZURE_TENANT_ID"], start: startAzure },
};

/** Sign-in with a cloud's credentials, or with the job's OIDC token when the federation variables ask for it. */
export function findSignIn(
  provider: ProviderName,
  server: { url: string; fetch: typeof fetch },
  connection: Connection,
): SignIn | undefined {
  if (provider === "bedrock") return signInToAws(server.fetch, connection);
  if (provider === "vertex") return signInToGoogle(server.fetch, connection);
  const { env, onSecret, idToken } = connection;
  const federation = FEDERATIONS[provider];
  if (!federation) return undefined;
  const [first, second] = federation.variables.map((variable) => env[variable]?.trim());
  if (!first) return undefined;
  const variables = federation.variables.join(" and ");
  if (!second) throw new SetupError(`Signing in to "${provider}" without a key needs both ${variables}.`);
  const fix = `Give the job the permission "id-token: write", or set "api_key".`;
  if (!idToken) throw new SetupError(`Signing in to "${provider}" needs the OIDC token of an Actions job. ${fix}`);

  const seen = new Set<string>();
  const secret = (value: string): string => {
    if (!seen.has(value)) onSecret(value);
    seen.add(value);
    return value;
  };
  const exchange: Exchange = {
    ...server,
    env,
    ids: [first, second],
    idToken: (audience) =>
      idToken(audience).then(secret, (error: unknown) => {
        throw new SetupError(`The job gave no OIDC token (${messageOf(error)}). ${fix}`);
      }),
  };
  let started: Promise<() => Promise<string>> | undefined;
  return {
    variables,
    async authorize() {
      const nextToken = await (started ??= federation.start(exchange));
      return { authorization: `Bearer ${secret(await nextToken())}`, ...federation.headers };
    },
  };
}

async function startOpenAi({ fetch, env, ids, idToken }: Exchange): Promise<() => Promise<string>> {
  const { WorkloadIdentityAuth } = await import("openai/auth/workload-identity-auth");
  const getToken = (): Promise<string> => idToken(env.OPENAI_WIF_AUDIENCE || "https://api.openai.com/v1");
  const identity = { identityProviderId: ids[0], serviceAccountId: ids[1] };
  const auth = new WorkloadIdentityAuth({ ...identity, provider: { tokenType: "jwt", getToken } }, fetch);
  return () => auth.getToken();
}

async function startAnthropic({ url, fetch, env, ids, idToken }: Exchange): Promise<() => Promise<string>> {
  const { oidcFederationProvider } = await import("@anthropic-ai/sdk/lib/credentials/oidc-federation");
  return renewing(
    oidcFederationProvider({
      baseURL: url,
      fetch,
      federationRuleId: ids[0],
      organizationId: ids[1],
      serviceAccountId: env.ANTHROPIC_SERVICE_ACCOUNT_ID,
      workspaceId: env.ANTHROPIC_WORKSPACE_ID,
      identityTokenProvider: () => idToken("https://api.anthropic.com"),
    }),
  );
}

function startAzure({ fetch, env, ids: [client, tenant], idToken }: Exchange): Promise<() => Promise<string>> {
  const authority = env.AZURE_AUTHORITY_HOST || "https://login.microsoftonline.com";
  return renewing(async () => {
    const form = new URLSearchParams({
      grant_type: "client_credentials",
      client_id: client,
      client_assertion_type: "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
      client_assertion: await idToken("api://AzureADTokenExchange"),
      scope: "https://cognitiveservices.azure.com/.default",
    });
    const response = await fetch(new URL(`/${encodeURIComponent(tenant)}/oauth2/v2.0/token`, authority), {
      method: "POST",
      headers: { "content-type": "application/x-www-form-urlencoded" },
      body: form.toString(),
    });
    const text = await response.text();
    if (!response.ok) throw Object.assign(new Error(text), { status: response.status });
    const grant = JSON.parse(text) as { access_token: string; expires_in: number };
    return { token: grant.access_token, expiresAt: Date.now() / 1000 + Number(grant.expires_in) };
  });
}

async function renewing(
  grant: () => Promise<{ token: string; expiresAt: number | null }>,
): Promise<() => Promise<string>> {
  const { TokenCache } = await import("@anthropic-ai/sdk/lib/credentials/token-cache");
  const cache = new TokenCache(grant);
  return () => cache.getToken();
}
