import { basename, join } from "node:path";
import { textOf } from "./disk.ts";

const CREDENTIAL_FILE =
  /^(\.env.*|.*\.env|gha-creds-.*\.json|\.?netrc|_netrc|\.git-credentials|\.pypirc|\.pgpass|\.vault-token|\.dockercfg|\.?kubeconfig|credentials(\.json|\.toml)?|auth\.json|service-account.*\.json|id_(rsa|dsa|ecdsa|ed25519)|.*\.(p12|pfx|jks|keystore|tfvars|tfstate)|master\.key|\.dev\.vars)$/i;
const CREDENTIAL_FOLDER = /(^|\/)\.(aws|azure|ssh|gnupg|kube|docker)\//i;
const KEY_FILE = /(\.(pem|key|p8|asc)|(key|secret|cred|account)[^/]*\.json)$/i;
const TEMPLATE = /[.-](example|sample|template|dist|defaults|schema)(\.|$)/i;
const SETTINGS_FILE =
  /^(\.npmrc|\.yarnrc(\.yml)?|pip\.conf|\.?bunfig\.toml|uv\.toml|gradle\.properties|nuget\.config)$/i;
const SECRET_LINE =
  /^(?!\[)[^=\n]*?(auth|token|passw|passphrase|secret|credential|api[_.-]?key|signing[_.]?key|extraheader).*$\n?/gim;
const SECRET_ELEMENT = /<(servers|proxies|packageSourceCredentials|apikeys)\b[\s\S]*?<\/\1>/gi;

/** Whether the name alone says that it holds credentials. A folder's name ends in a slash. */
export function isCredentialFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return CREDENTIAL_FOLDER.test(path) || (CREDENTIAL_FILE.test(name) && !TEMPLATE.test(name));
}

/** Whether a file that git does not track is hidden from commands by default. Keys and certificates share names. */
export function isSecretFile(root: string, path: string): boolean {
  const isPrivateKey = (): boolean => /PRIVATE KEY( BLOCK)?-----/.test(textOf(join(root, path)) ?? "");
  return isCredentialFile(path) || (KEY_FILE.test(path) && isPrivateKey());
}

/** For the start of a local run: an untracked file that got into it would count as tracked, and be shown whole. */
export function mayHoldSecrets(root: string): (untrackedPath: string) => boolean {
  return (path) => isSecretFile(root, path) || isSettingsFile(path);
}

/** Whether a file holds a package manager's settings, which commands need, and perhaps its credentials too. */
export function isSettingsFile(path: string): boolean {
  return SETTINGS_FILE.test(basename(path));
}

/** A settings file, or a variable's value, with its passwords and tokens taken out. */
export function withoutCredentials(text: string): string {
  const plain = withoutLogins(text);
  if (plain.trimStart().startsWith("<")) {
    return plain.replace(SECRET_ELEMENT, "").replace(/<([\w.-]*(?:passw|token|secret|key)[\w.-]*)>[^<]*<\/\1>/gi, "");
  }
  // The word may be in a URL, as in `registry: https://auth.example.com`, which is no secret.
  return plain.replace(SECRET_LINE, (line) =>
    /^\s*[\w"@:.-]*(registry|url)\w*"?:? +"?http\S+\s*$/i.test(line) ? line : "",
  );
}

export function withoutLogins(text: string): string {
  return text.replace(/(?<=:\/\/)[^\s/"']*@/g, "");
}
