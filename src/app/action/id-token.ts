import { SetupError } from "../../errors.ts";
import { createFetch } from "../../models/http/fetch.ts";

/** The job's OIDC token. `getIDToken` of @actions/core would make every run load an HTTP client that few need. */
export async function requestIdToken(audience: string): Promise<string> {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: address, ACTIONS_ID_TOKEN_REQUEST_TOKEN: token } = process.env;
  if (!address || !token)
    throw new SetupError(`The job has no OIDC token. Add "id-token: write" to the workflow's "permissions".`);
  const url = new URL(address);
  url.searchParams.set("audience", audience);
  const response = await createFetch(process.env)(url, {
    headers: { authorization: `Bearer ${token}`, "user-agent": "errand" },
    signal: AbortSignal.timeout(30_000),
  });
  if (!response.ok) throw new Error(`The runner refused an OIDC token with status ${response.status}.`);
  return ((await response.json()) as { value: string }).value;
}
