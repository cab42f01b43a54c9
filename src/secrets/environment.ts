const CREDENTIAL =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|(API|PRIVATE)_?KEY|CREDENTIALS?)(_|$)|(^|_)(KEY|PAT|PASS|AUTH)$/i;
const ABOUT_ONE =
  /_(URL|URI|FILE|PATH|DIR|SOCK|ID|NAME|TYPE|HOST|USER|USERNAME|REGION|ENDPOINT|METHOD|MODE)$|PUBLIC|(CACHE|CONFIG)_KEY/i;
/** `POSTGRES_PASSWORD=postgres` must not mask that word everywhere, or stop a change that holds it. */
const ORDINARY = /^([A-Za-z][a-z]{0,11}([-_][a-z]{1,8})?|\d{1,10}|(\/[a-z_.-][\w.-]*){2,})$/;
const PLACEHOLDER = /x{12}/i;

/** The values of variables that are named like credentials, and the passwords in URLs. */
export function secretsIn(env: Record<string, string | undefined>): string[] {
  return Object.entries(env)
    .flatMap(([name, value = ""]) => [
      CREDENTIAL.test(name) && !ABOUT_ONE.test(name) ? value : "",
      /^[a-z][a-z\d+.-]*:\/\/[^/:@\s]*:([^/\s]+)@/i.exec(value)?.[1] ?? "",
    ])
    .filter((value) => value !== "" && !ORDINARY.test(value) && !PLACEHOLDER.test(value));
}
