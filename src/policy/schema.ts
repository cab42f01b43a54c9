import * as z from "zod/mini";
import { choice, key, list, quantity, section, text } from "./fields.ts";
import { expandBraces, hasTooManyChoices, matchesGlob } from "./glob.ts";
import { budget, duration, price, wholeNumber, yesOrNo } from "./quantities.ts";
import { ruleFault, wordsOf } from "./rules.ts";
import { suggest } from "./suggest.ts";
import type { McpServer, Policy } from "./types.ts";

/** A policy as it is written: any key may be missing. */
export type WrittenPolicy = { [Key in Exclude<keyof Policy, "file">]?: Partial<Policy[Key]> };

const TOOLS = [
  "bash",
  "read_file",
  "write_file",
  "edit_file",
  "todo_write",
  "subagent",
  "fetch_url",
  "lsp",
  "submit_result",
  "finish",
];
const MCP_TIMEOUT = 60_000;

const byWord = (value: string): string[] => value.split(/[\s,]+/);
const byLine = (value: string): string[] => value.split(/\n|,\s/);

/** Built on demand, since a run without a policy file has no use for it. */
export function policySchema(): z.ZodMiniType<WrittenPolicy> {
  const decision = choice(["allow", "ask", "deny"]);
  const time = quantity(duration, z.string());
  const count = quantity(wholeNumber(1));
  const dollars = quantity(price);
  const flag = quantity(yesOrNo, z.boolean());
  const rules = list(text(ruleFault), byLine);
  const globs = list(text(globFault), byLine);
  const logins = list(
    text(undefined, (login) => login.replace(/^@/, "")),
    byWord,
  );
  const variables = list(text(variableFault), byWord);
  const argv = list(z.string(), wordsOf).check(z.minLength(1, "is empty."));
  const commandsOrAuto = z.pipe(
    list(text(undefined, stopAtFirstFailure)),
    z.transform((commands, context) => {
      if (!commands.some((command) => command.toLowerCase() === "auto")) return commands;
      const message = 'cannot mix "auto" with commands. List every command.';
      if (commands.length > 1) context.issues.push({ code: "custom", input: commands, message });
      return "auto" as const;
    }),
  );
  const network = section({
    allow: key(
      list(
        text(hostFault, (host) => host.toLowerCase().replace(/^https?:\/\/|\/$/g, "")),
        byWord,
      ),
      "What commands may reach: a host, `*.example.org`, an address or a range, with or without a `:port`.",
    ),
    services: key(list(quantity(wholeNumber(1, 65_535)), byWord), "The job's own ports on localhost to pass through."),
  });
  const limits = section({
    timeout: key(time, "The whole step, delivery included."),
    command_timeout: key(time, "The most that one command may take."),
    check_timeout: key(time, "The most that one check may take."),
    steps: key(count, "Replies from the model."),
    tokens: key(count, "Input plus output tokens, over all requests."),
    cost: key(quantity(budget), "US dollars. Setting it makes a model with an unknown price an error."),
    repairs: key(quantity(wholeNumber(0)), "Times that a failing check goes back to the model."),
    files: key(count, "Files in one change."),
  });
  const model = section({
    input: key(dollars, "US dollars for a million input tokens."),
    cached: key(dollars, "US dollars for a million input tokens read from the cache."),
    output: key(dollars, "US dollars for a million output tokens."),
    context: key(count, "The context window, in tokens."),
    effort: key(
      text(undefined, (effort) => effort.toLowerCase()),
      "Reasoning effort, as the provider names it.",
    ),
    tier: key(choice(["standard", "flex"]), "The service tier. Scheduled runs use `flex` where it is cheaper."),
    vision: key(flag, "Whether the model reads images."),
  });
  const server = z.pipe(
    section({
      command: key(argv, "Starts a server that speaks over stdio, inside the sandbox."),
      env: key(variables, "With `command`: variables of the job that only this server receives."),
      url: key(text(urlFault), "A server that speaks HTTP."),
      headers: key(z.record(z.string(), text()), "With `url`: headers to send. `${NAME}` is a variable of the job."),
      timeout: key(time, "The most that one call may take. The default is 60s."),
    }),
    z.transform((input, context): McpServer => {
      const { command, env, url, headers, timeout = MCP_TIMEOUT } = input;
      if (command && !url && !headers) return { command, env: env ?? [], timeout };
      if (url && !command && !env) return { url, headers: headers ?? {}, timeout };
      const message = 'needs either "command" (with "env") or "url" (with "headers").';
      context.issues.push({ code: "custom", input, message });
      return z.NEVER;
    }),
  );
  const job = section({
    prompt: text().check(z.describe("The task.")),
    when: key(text(), "A command. Exit code 0 means that there is work, and its output joins the prompt."),
    checks: key(commandsOrAuto, "Replaces `checks` for this job."),
    setup: key(commandsOrAuto, "Replaces `setup` for this job."),
    network: key(network, "Replaces the keys of `network` that it names."),
    limits: key(limits, "Replaces the keys of `limits` that it names."),
  });

  return section({
    trigger: key(
      section({
        label: key(text(), "The label that hands an issue to errand."),
        phrase: key(text(), "What a line of a comment or review starts with to call errand."),
        bots: key(logins, "Bots that may start a run. Others are ignored."),
      }),
      "What starts a run.",
    ),
    commands: key(
      section({
        default: key(decision, "For a command that no rule matches."),
        allow: key(rules, "Commands that run."),
        ask: key(rules, "Commands that need a person's approval."),
        deny: key(rules, "Commands that never run."),
      }),
      "Rules for the model's commands. Of those that match, the strictest wins.",
    ),
    tools: key(z.record(name(toolFault), decision), "`allow`, `ask` or `deny`, by a tool's name or a glob."),
    files: key(
      section({
        protect: key(globs, "Paths that can be read and are never changed."),
        unprotect: key(globs, "Paths to lift a built-in protection from."),
        hide: key(globs, "Paths that cannot be read, and are carried over unchanged."),
        expose: key(
          list(text(exposedFault), byLine),
          "More folders to show, copy-on-write, and untracked files that are hidden by default.",
        ),
      }),
      "What can be read and changed.",
    ),
    network: key(network, "What commands can reach. By default, nothing."),
    env: key(variables, "More variables of the job to pass to commands."),
    setup: key(
      commandsOrAuto,
      "`auto` installs what CI installs, and is the default with `checks: auto`. Commands run only when dependencies differ from what the job installed.",
    ),
    checks: key(commandsOrAuto, "Commands that prove a change. `auto` detects them, and `[]` means none."),
    limits: key(limits, "Hard ceilings on one run."),
    pull_request: key(
      section({
        labels: key(list(text(), byLine), "Labels to put on the pull request."),
        reviewers: key(logins, "People, or `org/team` names, to ask for a review."),
        sign: key(flag, "Make the commit through GitHub's API, which signs it."),
      }),
      "How the pull request is opened.",
    ),
    triage: key(
      section({
        labels: key(list(text(), byLine), "The only labels that triage may add. It never adds `trigger.label`."),
        cost: key(
          quantity(budget),
          "US dollars for a run that a non-writer started, which also gets a tenth of `limits.tokens`.",
        ),
        per_day: key(
          quantity(wholeNumber(0)),
          "A non-writer's issue is skipped if this many were opened in the 24 hours before it, or three by its author.",
        ),
      }),
      "What triage may do and spend.",
    ),
    models: key(z.record(name(modelFault), model), "Prices and settings, by `provider/name`."),
    mcp: key(z.record(name(identifierFault), server), "MCP servers, by name."),
    lsp: key(z.record(z.string(), argv), "Language servers: a glob, and the command that serves its files."),
    jobs: key(z.record(name(identifierFault), job), "Standing tasks, by name."),
  });
}

/** A key that the writer chooses. */
function name(fault: (value: string) => string | undefined): z.ZodMiniString<string> {
  return z.string().check(z.refine((value) => !fault(value), { error: (issue) => fault(String(issue.input)) }));
}

/** As in a workflow's `run`, a script of several lines fails when any of them does. */
function stopAtFirstFailure(script: string): string {
  return script.includes("\n") && !script.startsWith("set -e") ? `set -e\n${script}` : script;
}

function globFault(glob: string): string | undefined {
  if (glob.startsWith("!")) return "A pattern cannot be negated: list the paths that are meant.";
  if (/^~[/\\]|(^|[/\\])\.\.([/\\]|$)/.test(glob)) return "Patterns name paths inside the repository.";
  return glob.length > 1000 ? "A pattern has at most 1,000 characters." : undefined;
}

function exposedFault(path: string): string | undefined {
  if (/^(~$|~?\/)/.test(path)) return undefined;
  return /^~|\$/.test(path)
    ? "Give a path in the checkout, or one that starts with / or ~/. Variables are not expanded."
    : globFault(path);
}

function variableFault(variable: string): string | undefined {
  return /^[A-Za-z_]\w*$/.test(variable)
    ? undefined
    : "Give only a variable's name, such as DATABASE_URL, and set its value in the workflow.";
}

function hostFault(host: string): string | undefined {
  const isName = /^(\*|(\*\.)?[\p{L}\d_.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/u.test(host);
  const isAddress = /^([\da-f]*:[\da-f]*:[\da-f:.]*|[\d.]+)(\/\d{1,3})?$/.test(host);
  return isName || isAddress ? undefined : "Give a host with no path, such as packages.example.com or *.example.org.";
}

function urlFault(url: string): string | undefined {
  return /^https?:\/\//i.test(url) && URL.canParse(url) ? undefined : "Give a URL that starts with https://.";
}

function toolFault(tool: string): string | undefined {
  if (tool.length > 200 || tool.split("{").length > 4 || hasTooManyChoices(tool))
    return "Split it into simpler patterns.";
  const isKnown = (pattern: string): boolean =>
    /^mcp__.+__.|^mcp_*\*|^mcp__.*\*|^\*/.test(pattern) || TOOLS.some((known) => matchesGlob(pattern, known, "text"));
  return expandBraces(tool).every(isKnown)
    ? undefined
    : suggest(tool, tool.startsWith("mcp_") ? ["mcp__SERVER__*", "mcp__SERVER__TOOL"] : TOOLS);
}

function modelFault(model: string): string | undefined {
  return /^[^/\s]+\/\S/.test(model) ? undefined : "Name a model as provider/name, as in the model input.";
}

function identifierFault(identifier: string): string | undefined {
  return /^[A-Za-z\d][\w-]{0,63}$/.test(identifier) ? undefined : "A name holds only letters, digits, - and _.";
}
