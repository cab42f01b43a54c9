import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/types.ts";
import { textOf } from "../../sandbox/disk.ts";
import { createRedactor, type Redactor } from "../../secrets/redactor.ts";
import { secretsIn } from "../../secrets/shapes.ts";

/** Knows the step's secrets before anything can go wrong: its inputs, the runner's tokens and the job's variables. */
export function jobRedactor(env: NodeJS.ProcessEnv): Redactor {
  const { INPUT_API_KEY, INPUT_GITHUB_TOKEN, ACTIONS_RUNTIME_TOKEN, ACTIONS_ID_TOKEN_REQUEST_TOKEN } = env;
  const named = [INPUT_API_KEY, INPUT_GITHUB_TOKEN, ACTIONS_RUNTIME_TOKEN, ACTIONS_ID_TOKEN_REQUEST_TOKEN];
  return createRedactor(
    named.map((secret) => secret?.trim()),
    secretsIn(env),
  );
}

/** The token that actions/checkout left: in the checkout's settings until v5, and in a file of its own since. */
export function storedCredentials(repo: Repository, runnerTemp: string): string[] {
  const ownFiles = readdirSync(runnerTemp).filter((name) => /^git-credentials-.*\.config$/.test(name));
  const files = [join(repo.checkoutCommonDir, "config"), ...ownFiles.map((name) => join(runnerTemp, name))];
  // A file that errand cannot read is one that no command can read either.
  const text = files.map(textOf).join("\n");
  const basic = [...text.matchAll(/authorization: basic ([\w+/=]+)/gi)].map(([, encoded = ""]) =>
    Buffer.from(encoded, "base64")
      .toString()
      .replace(/^[^:]*:/, ""),
  );
  const plain = [...text.matchAll(/authorization: (?:bearer|token) ([^\s"]+)|:\/\/[^\s:/@]*:([^\s/@]+)@/gi)];
  return [...basic, ...plain.map(([, header, password]) => header ?? password ?? "")];
}
