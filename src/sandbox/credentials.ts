import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename } from "node:path";
import { tryOrUndefined } from "../errors.ts";
import { PLACEHOLDER, secretsIn, SHAPES } from "../secrets/shapes.ts";
import { isGenerated, onDisk } from "./disk.ts";

const CREDENTIAL_FILE =
  /^(\.env.*|.*\.env|gha-creds-.*\.json|\.?netrc|_netrc|\.git-credentials|\.pypirc|\.pgpass|\.vault-token|\.dockercfg|\.?kubeconfig|\.?credentials(\.json|\.toml|\.sbt)?|auth\.json|service-account.*\.json|id_(rsa|dsa|ecdsa|ed25519)|.*\.(p12|pfx|jks|keystore|tfvars|tfstate)|master\.key|\.dev\.vars)$/i;
const CREDENTIAL_FOLDER = /(^|\/)\.(aws|azure|ssh|gnupg|kube|docker)\//i;
const KEY_FILE = /\.(pem|key|p8|asc|ppk)$/i;
/** Names that often hold credentials, and often translations or routes. */
const SUGGESTIVE_FILE =
  /^(?=.*(auth|secret|cred|token|passw|key|account))\.?[^.]*(.*\.(json|ya?ml|toml|ini|cfg|conf|properties|txt))?$/i;
const SECRETS_FILE = /^\.?secrets?(\.\w+)?\.(json|ya?ml|toml|ini|properties|txt)$|^\.secrets?$/i;
const TRANSLATIONS = /(^|\/)(_?locales?|i18n|l10n|langs?|translations?|messages)\//i;
/** Hiding code would break the build. */
const SOURCE_FILE = /\.([cm]?[jt]sx?|map|pyc?|rb|go|rs|java|class|kt|cs|php|c|cc|cpp|h|swift|html|md|snap)$/i;
const SECRET_VALUE =
  /(passw(?:or)?d|pass|secret|token|key|auth|credential|github\.com)[\w.-]{0,40}["']?[ \t]{0,9}[:=][ \t]{0,9}["']?([!#-&(-~]{6,2000}?)["']?[ \t]{0,9}(?:[,}]|\r?$)/gim;
/** A word as a translation has it, or a reference to a value that is kept elsewhere. */
const NOT_A_SECRET = /^([A-Z][a-z]+([-A-Z][a-z]+)*[.:?!]*|password|[$<{[%].*)$/;
/** As `SECRET_VALUE`, for a file whose name is no hint: the setting's name must end in the word, and no path or version counts. */
const ASSIGNED =
  /(passw(?:or)?d|passphrase|secret|token|(?:api|access|secret|private)[_-]?key)["']?[ \t]{0,9}(?:=>|[:=>])[ \t]{0,9}(["']?)(?![$<{[%/.~^]|\d+\.\d|\w+:\/\/)([^\0- "'`<>(),;}\]\\\x7f-\xff]{8,2000})/gi;
const URL_WITH_LOGIN = /[a-z]:\/\/[^/:@\s"']{0,200}:[^/@\s"'$<{%]{8,200}@/g;
const MEDIA_FILE =
  /\.(png|jpe?g|gif|webp|ico|mp[34]|wav|woff2?|ttf|pdf|zip|jar|gz|xz|zst|pyc|class|[ao]|so|wasm|map)$/i;
/** Larger code is a bundle or a library. */
const MAX_SOURCE_BYTES = 2 ** 15;
export const MAX_SEARCHED_BYTES = 2 ** 18;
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

/** The start of a file that is worth searching for secrets, as Latin-1, or else nothing. */
export function searchableText(root: string, path: string): string {
  const name = basename(path);
  if (MEDIA_FILE.test(name) || (isGenerated(path) && !SUGGESTIVE_FILE.test(name) && !KEY_FILE.test(name))) return "";
  const stats = tryOrUndefined(() => statSync(onDisk(root, path)));
  if (!stats?.isFile() || (SOURCE_FILE.test(name) && stats.size > MAX_SOURCE_BYTES)) return "";
  const file = tryOrUndefined(() => openSync(onDisk(root, path), "r"));
  if (file === undefined) return "";
  const bytes = Buffer.allocUnsafe(Math.min(stats.size, MAX_SEARCHED_BYTES));
  const length = tryOrUndefined(() => readSync(file, bytes)) ?? 0;
  closeSync(file);
  return bytes.toString("latin1", 0, length);
}

/** Whether a file that git does not track is hidden from commands by default. */
export function isSecretFile(root: string, path: string, text = searchableText(root, path)): boolean {
  const name = basename(path);
  const hasSecretName = isCredentialFile(path) || (SECRETS_FILE.test(name) && !TEMPLATE.test(name));
  const isAmbiguous = name.toLowerCase() === "auth.json" || (TRANSLATIONS.test(path) && /\.(json|ya?ml)$/i.test(name));
  if (hasSecretName && !isAmbiguous) return true;
  // These are shown without their credentials instead.
  if (SOURCE_FILE.test(name) || isSettingsFile(path)) return false;
  if (/BEGIN [A-Z ]{0,12}PRIVATE KEY( BLOCK)?-----|^PuTTY-User-Key-File/.test(text) || tokensIn(text).length > 0)
    return true;
  const isSuggestive = SUGGESTIVE_FILE.test(name) && !TEMPLATE.test(name);
  return isSuggestive && [...text.matchAll(SECRET_VALUE)].some(([, , value = ""]) => !NOT_A_SECRET.test(value));
}

/** What a file that stays visible sets a password or a token to, and the tokens and `held` secrets anywhere in it. */
export function secretValuesIn(path: string, text: string, held: string[]): string[] {
  const isCode = SOURCE_FILE.test(path);
  const assigned = [...text.matchAll(ASSIGNED)].flatMap(([, name = "", quote, value = ""]) => {
    // Parsers and design systems have tokens too, but short ones.
    const isRandom = /\d/.test(value) && /[a-z]/i.test(value) && (!/^token$/i.test(name) || value.length >= 16);
    const isPhrase = /^pass/i.test(name) && /^(?!.*pass)[a-z-]{12,}$/.test(value) && !TRANSLATIONS.test(path);
    return (quote || !isCode) && (isRandom || isPhrase) && !PLACEHOLDER.test(value) ? value : [];
  });
  const logins = secretsIn(Object.fromEntries((text.match(URL_WITH_LOGIN) ?? []).entries()));
  return [...assigned, ...logins, ...tokensIn(text), ...held.filter((value) => text.includes(value))];
}

function tokensIn(text: string): string[] {
  return SHAPES.flatMap(([, pattern]) => text.match(pattern) ?? []).filter((token) => !PLACEHOLDER.test(token));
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
