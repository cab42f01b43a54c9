import { spawn } from "node:child_process";
import { buffer } from "node:stream/consumers";

/** Real git over HTTP, behind GitHub's rules for credentials. Gives `[status, body, headers]`. */
export async function serveGit(github, { method, path, search, headers, authorizations, bytes }) {
  const pushes = `${path}${search}`.includes("git-receive-pack");
  const expected = Buffer.from(`x-access-token:${github.token}`).toString("base64");
  const text = { "content-type": "text/plain" };
  if (authorizations.length > 1) return [400, 'Duplicate header: "Authorization"\n', text];
  if (authorizations[0]?.split(" ")[1] !== expected)
    return [401, "Invalid username or token.\n", { ...text, "www-authenticate": 'Basic realm="GitHub"' }];
  if (pushes ? github.rights.contents !== "write" : !github.rights.contents)
    return [403, "Write access to repository not granted.\n", text];

  const backend = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: github.root,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: headers["git-protocol"] ?? "",
      PATH_INFO: path,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: method,
      CONTENT_TYPE: headers["content-type"] ?? "",
      HTTP_CONTENT_ENCODING: headers["content-encoding"] ?? "",
    },
  });
  backend.stdin.on("error", () => {}).end(bytes);
  const output = await buffer(backend.stdout);
  const end = output.indexOf("\r\n\r\n");
  const { Status = "200", ...fields } = Object.fromEntries(
    output
      .toString("utf8", 0, end)
      .split("\r\n")
      .map((line) => line.split(": ")),
  );
  return [Number.parseInt(Status), output.subarray(end + 4), fields];
}
