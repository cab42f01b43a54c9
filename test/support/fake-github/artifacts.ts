const SERVICE = "/twirp/github.actions.results.api.v1.ArtifactService";

/** The runner's artifact service, as far as @actions/artifact uses it to upload. `env` points a step at it. */
export function addArtifactService(github) {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const token = [part({ alg: "none" }), part({ scp: "Actions.Results:run-id:job-id" }), "unsigned-runtime-token"].join(
    ".",
  );
  const blocks = new Map();
  const artifacts = [];

  github.route(`POST ${SERVICE}/CreateArtifact`, ({ body: { name }, authorizations }) => {
    if (authorizations[0] !== `Bearer ${token}`) return [401, { msg: "unauthenticated" }];
    if (blocks.has(name)) return [409, { msg: "an artifact with this name already exists on the workflow run" }];
    blocks.set(name, []);
    return [200, { ok: true, signed_upload_url: `${github.url}/account/artifacts/${name}` }];
  });
  github.route("PUT /account/artifacts/{name}", ({ params, query, bytes }) => {
    if (query.comp === "block") blocks.get(params.name).push(bytes);
    return [201, ""];
  });
  github.route(`POST ${SERVICE}/FinalizeArtifact`, ({ body: { name } }) => {
    const id = artifacts.push({ name, zip: Buffer.concat(blocks.get(name)) });
    return [200, { ok: true, artifact_id: String(id) }];
  });
  return { artifacts, env: { ACTIONS_RUNTIME_TOKEN: token, ACTIONS_RESULTS_URL: `${github.url}/` } };
}
