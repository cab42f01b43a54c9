/** The upload half of the Git LFS batch API. Gives the stored objects by id. */
export function addLfsService(github) {
  const objects = new Map();
  const expected = `Basic ${btoa(`x-access-token:${github.token}`)}`;
  github.route(`POST /${github.owner}/${github.repo}.git/info/lfs/objects/batch`, ({ body, authorizations }) => {
    if (authorizations.join() !== expected) return [401, { message: "Bad credentials" }];
    const actions = (oid) => ({ upload: { href: `${github.url}/lfs-storage/${oid}` } });
    const answers = body.objects.map(({ oid, size }) => ({ oid, size, authenticated: true, actions: actions(oid) }));
    return [200, { objects: answers }, { "content-type": "application/vnd.git-lfs+json" }];
  });
  github.route("PUT /lfs-storage/{oid}", ({ params, bytes }) => {
    objects.set(params.oid, bytes);
    return [200, ""];
  });
  return objects;
}
