// Claude on Amazon Bedrock and Google Vertex AI. Only the credentials that the job names are used: the clouds' default
// credential chains would also try the runner's own identity, at its metadata service.
import { readFileSync } from "node:fs";
import type { AuthClient } from "google-auth-library";
import { SetupError } from "../errors.ts";
import { isRecord, parseJson } from "../json.ts";
import type { SignIn } from "./sign-in.ts";
import type { Connection, Env } from "./types.ts";

const GOOGLE_FILE = "GOOGLE_APPLICATION_CREDENTIALS";

export function bedrockUrl(env: Env): string {
  return `https://bedrock-runtime.${awsRegion(env)}.amazonaws.com/anthropic`;
}

/** Signs requests with the variables that aws-actions/configure-aws-credentials sets. */
export function signInToAws(send: typeof fetch, { env, onSecret }: Connection): SignIn | undefined {
  const [accessKeyId, secretAccessKey, sessionToken] = ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"].map(
    (name) => env[`AWS_${name}`]?.trim() || undefined,
  );
  if (!accessKeyId || !secretAccessKey) return undefined;
  for (const secret of [accessKeyId, secretAccessKey, sessionToken]) if (secret) onSecret(secret);
  const account = { accessKeyId, secretAccessKey, sessionToken, region: awsRegion(env) };
  return {
    variables: "AWS_ACCESS_KEY_ID",
    authorize: async () => ({}),
    async fetch(input, init) {
      const { AwsV4Signer } = await import("aws4fetch");
      const url = String(input);
      const service = new URL(url).hostname.includes("bedrock-mantle") ? "bedrock-mantle" : "bedrock";
      const { method, body, headers } = init ?? {};
      const signed = await new AwsV4Signer({ ...account, service, url, method, body, headers }).sign();
      return send(url, { ...init, headers: signed.headers });
    },
  };
}

export function vertexRegion(env: Env): string {
  return readRegion(env, ["CLOUD_ML_REGION"]) ?? "global";
}

export function vertexUrl(env: Env): string {
  const region = vertexRegion(env);
  if (region === "global") return "https://aiplatform.googleapis.com";
  return region.includes("-")
    ? `https://${region}-aiplatform.googleapis.com`
    : `https://aiplatform.${region}.rep.googleapis.com`;
}

export function vertexProject(env: Env): string {
  const project = env.ANTHROPIC_VERTEX_PROJECT_ID?.trim() || env.GOOGLE_CLOUD_PROJECT?.trim();
  if (project) return project;
  throw new SetupError('The provider "vertex" needs a project. Set GOOGLE_CLOUD_PROJECT to its id.');
}

/** Gets access tokens with the credentials file that google-github-actions/auth writes. */
export function signInToGoogle(send: typeof fetch, { env, onSecret }: Connection): SignIn | undefined {
  const path = env[GOOGLE_FILE]?.trim();
  if (!path) return undefined;
  const file = readGoogleFile(path);
  const source = isRecord(file.credential_source) ? file.credential_source : {};
  const isFederated = file.type === "external_account" && !source.environment_id && (source.url || source.file);
  if (!isFederated && file.type !== "service_account" && file.type !== "authorized_user") {
    throw new SetupError(
      `${GOOGLE_FILE} must name a file from google-github-actions/auth, a service account's key or a gcloud login.`,
    );
  }
  for (const secret of [file.private_key, file.refresh_token, ...Object.values(source.headers ?? {})]) {
    if (typeof secret === "string") onSecret(secret.replace(/^Bearer +/i, ""));
  }

  async function createClient(): Promise<AuthClient> {
    // Bundled, a CommonJS package has only a default export.
    const { IdentityPoolClient, JWT, UserRefreshClient } = (await import("google-auth-library")).default;
    const options = {
      scopes: ["https://www.googleapis.com/auth/cloud-platform"],
      // `send` follows the proxy variables, so the library must not apply them again.
      transporterOptions: { fetchImplementation: send, noProxy: [/./] },
    };
    if (isFederated) {
      const pool = new IdentityPoolClient({
        ...(file as { audience: string; subject_token_type: string }),
        ...options,
      });
      // The library gives its token exchange a transport of its own, with no option to replace it.
      Object.assign(pool["stsCredential"], { transporter: pool.transporter });
      return pool;
    }
    const client = file.type === "service_account" ? new JWT(options) : new UserRefreshClient(options);
    client.fromJSON(file);
    return client;
  }

  let client: Promise<AuthClient> | undefined;
  let known = "";
  return {
    variables: GOOGLE_FILE,
    async authorize() {
      const token = (await (await (client ??= createClient())).getAccessToken()).token ?? "";
      if (token !== known) onSecret((known = token));
      const quota = typeof file.quota_project_id === "string" && { "x-goog-user-project": file.quota_project_id };
      return { authorization: `Bearer ${token}`, ...quota };
    },
  };
}

function readGoogleFile(path: string): Record<string, unknown> {
  try {
    const file = parseJson(readFileSync(path, "utf8").trim());
    if (isRecord(file)) return file;
  } catch {
    // The variable may hold the credentials themselves, so the message does not quote it.
  }
  throw new SetupError(`${GOOGLE_FILE} does not name a JSON file that can be read. Sign in after the checkout step.`);
}

function awsRegion(env: Env): string {
  const region = readRegion(env, ["AWS_REGION", "AWS_DEFAULT_REGION"]);
  if (region) return region;
  throw new SetupError('The provider "bedrock" needs a region. Set AWS_REGION, for example to us-east-1.');
}

/** A region becomes part of a host name, so it is checked. */
function readRegion(env: Env, variables: string[]): string | undefined {
  const variable = variables.find((name) => env[name]?.trim());
  const region = variable && env[variable]?.trim().toLowerCase();
  if (!region || /^[a-z\d-]+$/.test(region)) return region;
  throw new SetupError(`${variable} is ${JSON.stringify(region)}, which is not the name of a region.`);
}
