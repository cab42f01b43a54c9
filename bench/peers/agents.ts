// How each agent is installed, started against the scripted server, and asked to run, read and edit.
import { join } from "node:path";

const KEY = ["sk", "dummy", "benchmark", "key", "0123456789"].join("-");
const PROMPT = "The tests fail. Find the cause, fix it, and rerun the tests.";
const CLAUDE = "claude-sonnet-4-6";
const FLEX_MODEL = "openai/gpt-6.2-sol";

const tool = (name, args) => ({ name, args });
const binary = (installed, name) => join(installed, "node_modules/.bin", name);
/** Codex's tools are reached through JavaScript that its model writes. */
const codexScript = (args) => ({ name: "exec", freeform: "functions", args });
const codexShell = (cmd) =>
  codexScript(
    `const result = await tools.exec_command(${JSON.stringify({ cmd })}); text(result.output); text({ exit: result.exit_code });`,
  );

export const AGENTS = {
  errand: {
    title: "errand",
    start: (installed, origin, { flex, cacheLifetime }) => ({
      argv: [
        process.env.ERRAND_BENCH_NODE ?? process.execPath,
        join(installed, "dist/cli.js"),
        "run",
        PROMPT,
        "--model",
        flex ? FLEX_MODEL : `anthropic/${CLAUDE}`,
        "--base-url",
        origin,
        ...(flex ? ["--policy-file", "../home/flex.yml"] : []),
      ],
      env: { ERRAND_API_KEY: KEY, ...(cacheLifetime && { ERRAND_CACHE_LIFETIME: String(cacheLifetime) }) },
      // The command line has no schedule, so the policy asks for the tier that a scheduled run gets by itself.
      home: { "flex.yml": { checks: [], limits: { steps: 1000 }, models: { [FLEX_MODEL]: { tier: "flex" } } } },
    }),
    shell: (command) => tool("bash", { command }),
    read: (path) => tool("read_file", { path }),
    edit: (path, old_str, new_str) => tool("edit_file", { path, old_str, new_str }),
  },
  codex: {
    title: "Codex",
    package: "@openai/codex@0.177.4",
    start: (installed, origin) => ({
      argv: [binary(installed, "codex"), "exec", "--dangerously-bypass-approvals-and-sandbox", PROMPT],
      env: { OPENAI_API_KEY: KEY },
      home: {
        ".codex/config.toml": [
          "check_for_update_on_startup = false",
          "analytics.enabled = false",
          'model_provider = "scripted"',
          `model_providers.scripted = { name = "scripted", wire_api = "responses", env_key = "OPENAI_API_KEY", base_url = "${origin}/v1" }`,
        ].join("\n"),
      },
    }),
    shell: codexShell,
    read: (path) => codexShell(`cat ${path}`),
    edit(path, before, after) {
      const patch = ["*** Begin Patch", `*** Update File: ${path}`, "@@", `-${before}`, `+${after}`, "*** End Patch"];
      return codexScript(`text(await tools.apply_patch(${JSON.stringify(patch.join("\n"))}));`);
    },
  },
  claude: {
    title: "Claude Code",
    package: "@anthropic-ai/claude-code@2.1.358",
    start: (installed, origin) => ({
      argv: [binary(installed, "claude"), "--dangerously-skip-permissions", "-p", PROMPT],
      env: { ANTHROPIC_BASE_URL: origin, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    }),
    shell: (command) => tool("Bash", { command }),
    read: (file_path) => tool("Read", { file_path }),
    edit: (file_path, old_string, new_string) => tool("Edit", { file_path, old_string, new_string }),
  },
  opencode: {
    title: "OpenCode",
    package: "opencode-ai@1.19.5",
    start: (installed, origin) => ({
      argv: [binary(installed, "opencode"), "run", "--auto", "--model", `anthropic/${CLAUDE}`, PROMPT],
      env: {
        ANTHROPIC_API_KEY: KEY,
        npm_config_offline: "true",
        ...Object.fromEntries(
          ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"].map((name) => [`OPENCODE_DISABLE_${name}`, "1"]),
        ),
      },
      home: { ".config/opencode/opencode.json": { provider: { anthropic: { options: { baseURL: `${origin}/v1` } } } } },
    }),
    shell: (command) => tool("bash", { command }),
    read: (filePath) => tool("read", { filePath }),
    edit: (filePath, oldString, newString) => tool("edit", { filePath, oldString, newString }),
  },
  pi: {
    title: "pi",
    // It has a cache warmer, whose clock the replay cannot shorten. So it is credited with one refresh for each pause.
    refreshesCache: true,
    package: "@earendil-works/pi-coding-agent@1.11.0",
    start: (installed, origin) => ({
      argv: [binary(installed, "pi"), "--offline", "--model", `anthropic/${CLAUDE}`, "-p", PROMPT],
      env: { ANTHROPIC_API_KEY: KEY },
      home: { ".pi/agent/models.json": { providers: { anthropic: { baseUrl: origin } } } },
    }),
    shell: (command) => tool("bash", { command, timeout: null }),
    read: (path) => tool("read", { path }),
    edit: (path, oldText, newText) => tool("edit", { path, edits: [{ oldText, newText }] }),
  },
  qwen: {
    title: "Qwen Code",
    package: "@qwen-code/qwen-code@0.24.4",
    start: (installed, origin) => ({
      argv: [binary(installed, "qwen"), "--yolo", PROMPT],
      env: { OPENAI_BASE_URL: `${origin}/v1`, OPENAI_API_KEY: KEY, OPENAI_MODEL: "qwen3-coder-plus" },
      home: {
        ".qwen/settings.json": {
          security: { auth: { selectedType: "openai" } },
          general: { enableAutoUpdate: false },
          privacy: { usageStatisticsEnabled: false },
        },
      },
    }),
    shell: (command) => tool("run_shell_command", { command }),
    read: (file_path) => tool("read_file", { file_path }),
    edit: (file_path, old_string, new_string) => tool("edit", { file_path, old_string, new_string }),
  },
};
