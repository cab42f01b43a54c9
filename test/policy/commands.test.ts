import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { judgeCommand } from "../../src/policy/commands.ts";
import { parsePolicy } from "../../src/policy/parse.ts";
import { DATA, lacks } from "../support/needs.ts";

const policyWith = (commands = {}) => parsePolicy(JSON.stringify({ commands }), "errand.yml");
const decide = (line, commands = {}) => judgeCommand(policyWith(commands), line).decision;

describe("the default policy", () => {
  test.each([
    "git push",
    "/usr/bin/git -C x push origin main",
    "git -c user.name=x --git-dir .git --no-pager push",
    "/usr/lib/git-core/git-push origin",
    "git subtree push --prefix dist origin pages",
    "npm --registry https://example.com publish",
    "npm pub",
    "pnpm -r --filter web publish",
    "cargo +nightly publish",
    "./gradlew publish",
    "sudo true",
    "GIT push",
    "A=1 B=2 git push",
    "\\git pu\\sh",
    "'g'i\"t\" $'\\x70ush'",
    "git $'push\\0x'",
    "git pu\\\nsh",
    "ls && git push",
    "ls | git push &",
    "! time git push",
    "if true; then :; else git push; fi",
    "f() { git push; }",
    "coproc git push",
    "case x in x) git push;; esac",
    "echo $(git push)",
    'echo "`git push`"',
    "diff <(git push) x",
    "echo ${x:-$(git push)}",
    "x=($(git push))",
    "export x=$(git push)",
    "echo > $(git push)",
    "[[ -n $(git push) ]]",
    "cat <<EOF\n$(git push)\nEOF",
    "echo $(( '$(git push)' ))",
    "(( a['$(git push)'] ))",
    "let 'a[$(git push)]'",
    'let "a[\\$(git push)]"',
    "git -$flag dir push",
    "python -Imtwine --repository test upload x",
    "./mvnw clean deploy",
    "bash -c 'git push'",
    "sh -euo pipefail -c -- 'git push'",
    "bash --norc -lc \"sh -c 'git push'\"",
    "bash <<'EOF'\ngit push\nEOF",
    "bash -s <<-EOF\n\tgit push $x\n\tEOF",
    "env sh <<< 'git push'",
    "source /dev/stdin <<< 'git push'",
    "eval git push",
    "trap 'git push' EXIT",
    "alias p='git push'",
    "env -i -u HOME A=b git push",
    "env - git push",
    "env -S 'git push'",
    "command -p git push",
    "exec -a name git push",
    "timeout --sig KILL -k5 10 git push",
    "nice -n 5 nohup setsid stdbuf -oL git push",
    "/usr/bin/time -f %e git push",
    "flock /tmp/lock -c 'git push'",
    "watch -n 1 git push",
    "script -qc 'git push' /dev/null",
    "echo origin | xargs -n 1 git push",
    "xargs -I{} sh -c 'git push {}'",
    "find . -name x -exec ls {} + -execdir git push \\;",
    "fd -x git push",
    "parallel -j 2 git push ::: a b",
    "parallel ::: ls 'git push'",
    "npx -y npm@10 publish",
    "npm exec -c 'git push'",
    "uv run --with twine twine upload dist/*",
    "python3 -m twine upload dist/*",
    "python -W ignore -m twine upload dist/*",
    "strace -f -o log git push",
    "git -c alias.p=push p",
    "git config alias.p '!git push'",
    "git submodule foreach --recursive git push",
    "git rebase -x 'git push' main",
    "git bisect run git push",
    "git push; echo 'unclosed",
  ])("denies %j", (line) => expect(decide(line)).toBe("deny"));

  test.each([
    "",
    "# git push",
    "echo git push",
    "echo 'sudo make install'",
    'git commit -m "git push; sudo rm"',
    "git stash push",
    "git --no-pager stash push",
    "git log --grep push",
    "git -C push status",
    'git -C "$dir" status',
    'git add "$file" *.ts',
    'npm --prefix "$dir" test',
    "npm run publish-docs",
    "npm -w public-api test",
    "python -c 'import sys' sudo",
    "grep -rn 'npm publish' .",
    "cat > notes.md <<'EOF'\n$(git push)\nEOF",
    "python3 - <<EOF\nprint('sudo')\nEOF",
    "command -v sudo",
    "which sudo",
    "bash scripts/test.sh",
    'for f in *.sh; do bash "$f"; done',
    "bash --version",
    "source .venv/bin/activate && pytest",
    '"$VIRTUAL_ENV/bin/python" -m pytest',
    "~/.cargo/bin/cargo test",
    "[ -f x ] && mkdir -p a/{b,c}",
    "find . -name '*.py' -exec grep -l sudo {} +",
    "git ls-files | xargs wc -l",
    'uv run --python "$version" pytest',
    "echo $(( $(wc -l < x) + 1 ))",
    "trap - EXIT",
  ])("allows %j", (line) => expect(decide(line)).toBe("allow"));

  test.each([
    "echo 'unclosed",
    "echo $(if)",
    "$program status",
    "$(echo git) push",
    "/usr/bin/gi? push",
    "{git,push}",
    "git $action",
    "git pu{s,}h",
    "git pus[h]",
    'eval "$line"',
    'bash -c "$line"',
    "bash $flag 'git $x'",
    "bash -c '\"$@\"' _ git push",
    "echo git push | sh",
    "bash <(echo git push)",
    "bash < <(echo git push)",
    "source <(echo git push)",
    "echo push | xargs git",
    "xargs -I% % push",
    "xargs env",
    "find . -exec {} \\;",
    "echo ${x@P}",
  ])("cannot judge %j, so it asks, or denies where that is the default", (line) => {
    expect(judgeCommand(policyWith(), line)).toMatchObject({ decision: "ask", reason: /cannot be judged/ });
    expect(decide(line, { default: "deny", allow: ["*"] })).toBe("deny");
  });

  test("keeps its denials whatever the policy allows, and offers no fix for them", () => {
    const verdict = judgeCommand(policyWith({ allow: ["git push"] }), "git push");
    expect(verdict).toEqual({ decision: "deny", kind: "command", subject: "git push", reason: expect.any(String) });
  });

  test.skipIf(lacks("data"))("refuses nothing but real pushes among recorded commands", () => {
    const policy = policyWith();
    const lines = readFileSync(join(DATA, "commands.jsonl"), "utf8").trim().split("\n");
    const refused = lines
      .map((line) => JSON.parse(line))
      .filter((line) => judgeCommand(policy, line).decision !== "allow");
    expect(lines.length).toBeGreaterThan(4000);
    expect(refused.filter((line) => !line.includes("&& git push "))).toEqual([]);
  });

  test.each([
    ["substitutions", `${"echo $(".repeat(5000)}git push${")".repeat(5000)}`],
    ["evals", `${"eval ".repeat(20_000)}git push`],
    ["wrappers", `${"env ".repeat(20_000)}git push`],
    ["launchers", `${"npx -a npx -b ".repeat(3000)}git push`],
    ["subshells", `${"( ".repeat(20_000)}git push${" )".repeat(20_000)}`],
    ["options", `npm ${"-a b ".repeat(50_000)}publish`],
  ])("neither hangs on nor allows thousands of %s", (_, line) => expect(decide(line)).not.toBe("allow"));
});

describe("ask and deny rules", () => {
  test.each([
    ["rm -rf /*", "rm -rf /", "deny"],
    ["rm -rf /*", "rm -rf /*", "deny"],
    ["rm -rf /*", "rm -fr /usr/lib", "deny"],
    ["rm -rf /*", "rm -r -v -f build /etc", "deny"],
    ["rm -rf /*", "rm /etc -rf", "deny"],
    ["rm -rf /*", "rm -rf build *.pyc", "allow"],
    ["rm -rf /*", "rm /tmp/x", "allow"],
    ["rm -rf /*", 'rm "$file"', "allow"],
    ["rm -rf /*", 'rm -rf "./$name"', "allow"],
    ["rm -rf /*", 'rm -rf "$dir"', "ask"],
    ["terraform apply", "terraform -chdir=infra apply -auto-approve", "deny"],
    ["terraform apply", "terraform plan -out apply", "allow"],
    ["terraform apply", "terraform applying", "allow"],
    ["kubectl delete", "kubectl -n prod delete pod x", "deny"],
    ["git reset --hard", "git reset HEAD~1 --hard", "deny"],
    ["git reset --hard", "git reset --soft HEAD~1", "allow"],
    ["git clean -f", "git clean -xdf", "deny"],
    ["curl -X POST", "curl -s https://example.com -X POST", "deny"],
    ["curl -X POST", "curl -XPOST https://example.com", "deny"],
    ["npm run deploy:*", "npm run -s deploy:prod", "deny"],
    ["npm run {deploy,release}", "npm run release", "deny"],
    ["python[23]", "python3 x.py", "deny"],
    ["cat *.env", "cat config/prod.env", "deny"],
    ["docker *", "docker", "deny"],
    ["./deploy.sh", "scripts/../deploy.sh now", "deny"],
    ["./deploy.sh", "bash deploy.sh", "deny"],
    ["./deploy.sh", "source ./deploy.sh", "deny"],
    ["scripts/*", "./scripts/release", "deny"],
    ["scripts/*", "ls", "allow"],
    ['git commit -m "a b"', "git commit -m 'a b'", "deny"],
    ["xargs", "ls | xargs wc", "deny"],
    ["terraform apply", "npx terraform apply", "deny"],
  ])("%j on %j gives %s", (rule, line, decision) => expect(decide(line, { deny: [rule] })).toBe(decision));

  test("the strictest rule wins, however specific a milder one is", () => {
    const commands = { allow: ["npm install left-pad", "npm"], ask: ["npm install"], deny: ["npm install -g"] };
    expect(decide("npm install left-pad", commands)).toBe("ask");
    expect(decide("npm install left-pad -g", commands)).toBe("deny");
    expect(decide("npm install; npm install -g x; npm test", commands)).toBe("deny");
  });

  test("an ask rule holds where the default is deny", () => {
    expect(decide("npm install", { default: "deny", ask: ["npm install"] })).toBe("ask");
  });
});

describe("an allow list", () => {
  const commands = { default: "deny", allow: ["npm test", "git diff", "head", "uv run", "find"] };

  test.each([
    "npm test -- --watch=false",
    "CI=1 npm test 2>&1 | head",
    "timeout 60 env A=b npm test",
    "bash -c 'git diff && npm test'",
    "uv run pytest",
    "find . -exec head {} +",
    "x=1",
  ])("lets %j through", (line) => expect(decide(line, commands)).toBe("allow"));

  test.each([
    "npm testing",
    "npm",
    "npm --prefix x test",
    "./npm test",
    "./env npm test",
    "env",
    "npm test && ls",
    "npm test $(ls)",
    "npm $script",
    "find . -exec rm {} +",
    "bash script.sh",
    "bash < script.sh",
    "> file",
  ])("stops %j", (line) => expect(decide(line, commands)).toBe("deny"));
});

test.each([
  [{ default: "deny", allow: ["ls"] }, "cd web && npm run build | tail -3"],
  [{ default: "ask" }, '"$HOME/my tools/lint" --fix'],
  [{ ask: ["npm install", "pip install"] }, "npm install left-pad"],
  [{ ask: ["npm install", "pip install"] }, "npm install left-pad && pip install six"],
  [{ default: "deny", deny: ["make"] }, "make -j2 all"],
  [{ default: "ask", ask: ["rm -rf"] }, "ls; /bin/rm -fr build"],
])("under %j, the fix for %j allows it", (commands, line) => {
  const { mend } = judgeCommand(policyWith(commands), line);
  const fixed = parsePolicy(mend, "mend.yml").commands;
  const merged = Object.fromEntries(
    ["allow", "ask", "deny"].filter((list) => mend.includes(`${list}:`)).map((list) => [list, fixed[list]]),
  );
  expect(decide(line, { ...commands, ...merged })).toBe("allow");
  expect({ ...commands, ...merged }.allow ?? []).toEqual(expect.arrayContaining(commands.allow ?? []));
});

test.each([
  ['uv run --no-sync python -c "print(1)"', "allow"],
  ['uv run --new-flag python -c "print(1)"', "allow"],
  ['uv run --frozen pytest "$file"', "allow"],
  ['npx -y tsx -c "f(1)"', "allow"],
  ["uv run --no-sync git push", "deny"],
  ["npx -y -c 'git push'", "deny"],
  ["PY=python3; $PY -V", "allow"],
  ['cd a && PY="python3 -I" && ${PY} -V', "allow"],
  ['export V=.venv; PY="$V/bin/python"\n"$PY" -V', "allow"],
  ['G="git push"; $G', "deny"],
  ["G=git; H=$G; echo $($H push)", "deny"],
  ["G=ls; G=git; $G push", "ask"],
  ["false && G=echo; $G git push", "ask"],
  ["G=echo & $G git push", "ask"],
  ["(G=echo); $G git push", "ask"],
  ["G=echo true; $G git push", "ask"],
  ["G=echo; bash -c '$G git push'", "ask"],
  ['Gx=ls; export G""x=git; $Gx push', "ask"],
  ['G=ls; read "$name"; $G push', "ask"],
  ["G=ls; for G in git; do $G push; done", "ask"],
  ["IFS=:; G=git:push; $G", "ask"],
  ["_=ls; : git; $_ push", "ask"],
])("with launchers and variables, %j is judged %s", (line, decision) => expect(decide(line)).toBe(decision));
