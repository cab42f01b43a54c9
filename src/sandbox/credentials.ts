import { statSync } from "node:fs";
import { basename } from "node:path";
import { tryOrUndefined } from "../errors.ts";
import { PLACEHOLDER, SHAPES } from "../secrets/shapes.ts";
import { onDisk, textOf } from "./disk.ts";

const CREDENTIAL_FILE =
  /^(\.env.*|.*\.env|gha-creds-.*\.json|\.?netrc|_netrc|\.git-credentials|\.pypirc|\.pgpass|\.vault-token|\.dockercfg|\.?kubeconfig|credentials(\.json|\.toml)?|auth\.json|service-account.*\.json|id_(rsa|dsa|ecdsa|ed25519)|.*\.(p12|pfx|jks|keystore|tfvars|tfstate)|master\.key|\.dev\.vars)$/i;
const CREDENTIAL_FOLDER = /(^|\/)\.(aws|azure|ssh|gnupg|kube|docker)\//i;
const KEY_FILE = /\.(pem|key|p8|asc|ppk)$/i;
/** Names that often hold credentials, and often translations or routes. */
const SUGGESTIVE_FILE =
  /^(?=.*(auth|secret|cred|token|passw|key|account))\.?[^.]*(.*\.(json|ya?ml|toml|ini|cfg|conf|properties|txt))?$/i;
const SECRETS_FILE = /^\.?secrets?(\.\w+)?\.(json|ya?ml|toml|ini|properties|txt)$|^\.secrets?$/i;
const TRANSLATIONS = /(^|\/)(_?locales?|i18n|l10n|langs?|translations?|messages)\//i;
/** Hiding code would break the build, and a key in code is usually a fixture. */
const SOURCE_FILE = /\.([cm]?[jt]sx?|map|pyc?|rb|go|rs|java|class|kt|cs|php|c|cc|cpp|h|swift|html|md|snap)$/i;
const SECRET_VALUE =
  /(passw(?:or)?d|pass|secret|token|key|auth|credential|github\.com)[\w.-]{0,40}["']?[ \t]{0,9}[:=][ \t]{0,9}["']?([!#-&(-~]{6,2000}?)["']?[ \t]{0,9}(?:[,}]|\r?$)/gim;
/** A word as a translation has it, or a reference to a value that is kept elsewhere. */
const NOT_A_SECRET = /^([A-Z][a-z]+([-A-Z][a-z]+)*[.:?!]*|password|[$<{[%].*)$/;
const MAX_SECRET_FILE_BYTES = 2 ** 18;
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

/**
 * Whether a file that git does not track is hidden from commands by default. Without `readAny`, only files whose names
 * suggest a secret are opened.
 */
export function isSecretFile(root: string, path: string, readAny = true): boolean {
  const name = basename(path);
  const hasSecretName = isCredentialFile(path) || (SECRETS_FILE.test(name) && !TEMPLATE.test(name));
  const isAmbiguous = name.toLowerCase() === "auth.json" || (TRANSLATIONS.test(path) && /\.(json|ya?ml)$/i.test(name));
  if (hasSecretName && !isAmbiguous) return true;
  const isSuggestive = SUGGESTIVE_FILE.test(name) && !TEMPLATE.test(name);
  // Settings files are shown without their credentials instead.
  if (SOURCE_FILE.test(name) || isSettingsFile(path) || !(readAny || isSuggestive || KEY_FILE.test(name))) return false;

  const stats = tryOrUndefined(() => statSync(onDisk(root, path)));
  const text = (stats?.isFile() && stats.size <= MAX_SECRET_FILE_BYTES && textOf(onDisk(root, path))) || "";
  const hasToken = (pattern: RegExp): boolean =>
    text.match(pattern)?.some((token) => !PLACEHOLDER.test(token)) ?? false;
  if (/BEGIN [A-Z ]{0,12}PRIVATE KEY( BLOCK)?-----|^PuTTY-User-Key-File/.test(text)) return true;
  if (SHAPES.some(([, pattern]) => hasToken(pattern))) return true;
  return isSuggestive && [...text.matchAll(SECRET_VALUE)].some(([, , value = ""]) => !NOT_A_SECRET.test(value));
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
