// Runs the built action on the sample repository in examples/demo, against a stand-in for GitHub on loopback.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { SCRIPT } from "../examples/demo/script.ts";
import { renderDiff } from "../src/app/cli/run/result.ts";
import { painter } from "../src/app/cli/terminal/output.ts";
import { PROVIDERS } from "../src/models/providers.ts";
import { probeSandbox } from "../src/sandbox/probe.ts";
import { startScenario } from "../test/support/action.ts";
import { ROOT } from "../test/support/needs.ts";
import { git } from "../test/support/repo.ts";

const DEMO = join(ROOT, "examples/demo");
const paint = painter(process.stdout);
const section = (title, text) => console.log(`\n${paint(["bold", "underline"], title)}\n\n${text.trim()}`);

const { ERRAND_MODEL: model, ERRAND_API_KEY, ERRAND_BASE_URL, ERRAND_HEADERS, ERRAND_SANDBOX } = process.env;
// A script is safe to run anywhere. A real model goes without a sandbox only when that is asked for.
const sandbox = ERRAND_SANDBOX || (!model && "problem" in (await probeSandbox()) ? "off" : "required");
console.log(
  model
    ? `Model: ${model}, a real one, from ERRAND_MODEL.`
    : "Model: a scripted one. Set ERRAND_MODEL, and its provider's key, to use a real one.",
);
console.log(`Sandbox: ${sandbox === "off" ? "off" : "on"}. GitHub: a stand-in on loopback, which serves real git.`);

const [title, ...body] = readFileSync(join(DEMO, "issue.md"), "utf8").split("\n");
const issue = { title, body: body.join("\n").trim() };
section("A maintainer labels this issue", `${issue.title}\n${issue.body}`);

const scenario = await startScenario({ files: filesIn(join(DEMO, "repository")), issue, validate: false });
const real = { model, api_key: ERRAND_API_KEY ?? "", base_url: ERRAND_BASE_URL ?? "", headers: ERRAND_HEADERS ?? "" };
const { outputs, errors, exitCode } = await scenario.run(SCRIPT, {
  inputs: { sandbox, ...(model && real) },
  env: model ? providerVariables() : {},
});

const { github } = scenario;
if (outputs.commit_sha) {
  const diff = git(github.bare, "diff", `${outputs.commit_sha}^`, outputs.commit_sha);
  section(`The diff of pull request #${outputs.pr_number}, on ${outputs.branch_name}`, renderDiff(diff, paint));
}
for (const comment of github.commentsOn(1)) section("The comment", comment.body.replace(/<!--[^]*?-->/g, ""));
for (const error of errors) console.error(`\nerror: ${error}`);
await scenario.close();
process.exitCode = exitCode ?? 1;

function filesIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path)]));
}

/** The job starts with a runner's variables, so it has to be handed those that reach a real model. */
function providerVariables() {
  const names = Object.values(PROVIDERS).flatMap(({ keyVariables, urlVariable }) => [...keyVariables, urlVariable]);
  const wanted = ([name]) => names.includes(name) || /_proxy$|^NODE_EXTRA_CA_CERTS$/i.test(name);
  return Object.fromEntries(Object.entries(process.env).filter(wanted));
}
