// Whole runs of the built command line, against the official MCP reference server and real language servers.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { answer, bash, call, edit, read, startModelServer, together, write } from "../support/model-server.ts";
import { DIST, lacks } from "../support/needs.ts";
import { makeRepo, tempDir } from "../support/repo.ts";

async function run(script, { files = {}, policy = {}, flags = [], env = {} }: any = {}) {
  const root = makeRepo({ ...files, ".github/errand.yml": JSON.stringify({ checks: [], ...policy }) });
  const server = await startModelServer(Array.isArray(script) ? [...script, answer("Done")] : script);
  onTestFinished(() => server.close());
  const model = ["--model", "compatible/scripted", "--base-url", server.url, "--api-key", "unused"];
  const { stdout, stderr } = await execa(
    "node",
    [join(DIST, "cli.js"), "run", "Do the task.", "--json", ...model, ...flags],
    {
      cwd: root,
      env: { XDG_STATE_HOME: tempDir(), TMPDIR: tempDir(), ...env },
      reject: false,
    },
  );
  const { requests } = server;
  expect(requests, stderr).not.toEqual([]);
  const results = requests
    .at(-1)
    ?.messages.filter(({ role }) => role === "tool")
    .map(({ text }) => text);
  return { root, requests, results, outputs: JSON.parse(stdout) };
}

async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), "close");
  return port;
}

describe.skipIf(lacks("sandbox"))("in a whole run", () => {
  test("the everyday tools, instructions, a skill, a page and a structured result work together", async () => {
    const site = createServer((_request, response) =>
      response.writeHead(200, { "content-type": "text/html" }).end("<h1>Rates</h1>"),
    );
    const host = `127.0.0.1:${await listen(site)}`;
    onTestFinished(() => void site.close());
    const skill = "---\ndescription: Change a rate.\n---\nRound to cents.\n";
    const { root, requests, results, outputs } = await run(
      [
        call("todo_write", { items: [{ text: "Raise the rate", done: false }] }),
        together(
          read(".agents/skills/rates/SKILL.md"),
          read("tax/rate.js"),
          call("fetch_url", { url: `http://${host}/` }),
        ),
        edit("tax/rate.js", "  return 19;", "  return 20;"),
        write("tax/notes/rate.md", "20%\n"),
        bash("git status --short"),
        call("submit_result", { rate: "high" }),
        call("submit_result", { rate: 20 }),
      ],
      {
        files: {
          "AGENTS.md": "Use tabs.",
          "tax/AGENTS.md": "Cite the law.",
          ".agents/skills/rates/SKILL.md": skill,
          "tax/rate.js": "function rate() {\r\n\treturn 19;\r\n}\r\n",
        },
        policy: { network: { allow: [host] } },
        flags: ["--output-schema", JSON.stringify({ type: "object", properties: { rate: { type: "number" } } })],
      },
    );
    expect(requests[0].system).toMatch(/Use tabs\..*SKILL.md: Change a rate\.$/s);
    expect(results).toEqual([
      "Plan saved.",
      skill,
      "function rate() {\n\treturn 19;\n}\n\nInstructions from tax/AGENTS.md:\nCite the law.",
      "# Rates",
      expect.stringContaining("Edited line 2"),
      "Created tax/notes/rate.md.",
      " M tax/rate.js\n?? tax/notes/",
      "Not accepted: /rate must be number.",
      "Accepted.",
    ]);
    expect(readFileSync(join(root, "tax/rate.js"), "utf8")).toBe("function rate() {\r\n\treturn 20;\r\n}\r\n");
    expect(JSON.stringify(outputs.structured_output)).toMatch(/rate\\?":20/);
  });

  test("subagents work at the same time, under the same policy and ledger, and their edits are thrown away", async () => {
    let release;
    const bothStarted = new Promise((resolve) => (release = resolve));
    let started = 0;
    const script = async ({ tools, messages, last }) => {
      const isFirst = messages.length === 1;
      if (tools.includes("subagent")) {
        return isFirst
          ? together(call("subagent", { prompt: "Look at A" }), call("subagent", { prompt: "Look at B" }))
          : answer("Done");
      }
      if (!isFirst) return answer(`${/Look at \w/.exec(messages[0].text)}: ${last}`);
      if (++started === 2) release();
      await bothStarted;
      return together(write("scratch.txt", "x"), bash("make deploy"));
    };
    const { requests, results, outputs } = await run(script, { policy: { commands: { deny: ["make deploy"] } } });
    expect(results).toEqual(
      ["A", "B"].map((name) => expect.stringMatching(`Look at ${name}: Created scratch.txt.\nRefused`)),
    );
    expect(outputs.conclusion).toBe("no_change");
    expect(Number(outputs.input_tokens)).toBe(requests.reduce((sum, { usage }) => sum + usage.input, 0));
  });

  describe.skipIf(lacks("mcp-server-everything"))("the MCP reference server", () => {
    const steps = [call("mcp__demo__echo", { message: "hello" }), call("mcp__demo__get-sum", { a: "2", b: 3 })];
    const answers = ["Echo: hello", "The sum of 2 and 3 is 5."];

    test("works over stdio with a secret that only it gets, beside a server that is down", async () => {
      const token = ["dummy", "demo", "token", "0123456789"].join("-");
      const mcp = {
        demo: { command: ["mcp-server-everything", "stdio"], env: ["DEMO_TOKEN"] },
        down: { url: `http://127.0.0.1:${await freePort()}/mcp` },
      };
      const script = [
        ...steps,
        call("mcp__demo__get-env"),
        bash("echo ${DEMO_TOKEN:-unset}"),
        call("mcp__demo__get-tiny-image"),
      ];
      const { results, requests, outputs } = await run(script, { policy: { mcp }, env: { DEMO_TOKEN: token } });
      expect(results).toEqual([
        ...answers,
        expect.stringContaining("DEMO_TOKEN"),
        "unset",
        expect.stringContaining("image/png"),
      ]);
      expect(requests.at(-1).raw).not.toContain(token);
      expect(readFileSync(outputs.transcript_file, "utf8")).toMatch(/MCP server down .*ECONNREFUSED/);
    });

    test.each([
      ["streamableHttp", "mcp"],
      ["sse", "sse"],
    ])("works over %s", async (transport, path) => {
      const port = await freePort();
      const server = spawn("mcp-server-everything", [transport], {
        env: { PATH: process.env.PATH, PORT: String(port) },
      });
      onTestFinished(() => void server.kill());
      let log = "";
      server.stderr.on("data", (chunk) => (log += chunk));
      await expect.poll(() => log, { timeout: 30_000 }).toContain(String(port));
      const { results } = await run(steps, { policy: { mcp: { demo: { url: `http://127.0.0.1:${port}/${path}` } } } });
      expect(results).toEqual(answers);
    });
  });

  test("an MCP server is reached through the runner's proxy", async () => {
    const asked = [];
    const proxy = createServer((request, response) => {
      asked.push(request.url);
      response.writeHead(502).end();
    });
    const env = { http_proxy: `http://127.0.0.1:${await listen(proxy)}`, no_proxy: "", NO_PROXY: "" };
    onTestFinished(() => void proxy.close());
    const { outputs } = await run([], { policy: { mcp: { docs: { url: "http://docs.invalid/mcp" } } }, env });
    expect(asked).toEqual(["http://docs.invalid/mcp"]);
    expect(outputs.conclusion).toBe("no_change");
  });

  test.skipIf(lacks("typescript-language-server"))(
    "typescript-language-server finds new errors and symbols",
    async () => {
      const files = {
        "tsconfig.json": '{ "compilerOptions": { "strict": true } }',
        "price.ts": "export class Cart {\n  size = 0;\n}\nexport function price(cents: number) {\n  return cents;\n}\n",
        "main.ts": 'import { price } from "./price";\nconst old: string = 1;\nprice(1);\n',
      };
      const { results } = await run(
        [
          edit("main.ts", "price(1)", 'price("1")'),
          edit("main.ts", 'price("1")', "price(2)"),
          bash("echo 'export const tax = 1;' > tax.ts; sed -i '1i // Prices' price.ts"),
          edit("main.ts", "price(2);", 'price(tax);\nimport { tax } from "./tax";'),
          call("lsp", { action: "definition", path: "main.ts", symbol: "price", line: 3 }),
          call("lsp", { action: "references", path: "price.ts", symbol: "price" }),
          call("lsp", { action: "symbols", path: "price.ts" }),
        ],
        { files, policy: { lsp: { "**/*.ts": ["typescript-language-server", "--stdio"] } } },
      );
      expect(results).toEqual([
        expect.stringMatching(/^Edited line 3.(\n\d:.*)+\nNew errors:\nline 3: Argument of type 'string'[^\n]*$/),
        expect.stringMatching(/^Edited line 3.(\n\d:.*)+$/),
        "[no output]",
        expect.stringMatching(/^Edited line 3.(\n\d:.*)+$/),
        "price.ts:5: export function price(cents: number) {",
        expect.stringContaining("main.ts:3: price(tax);"),
        "Cart 2-4\n size 3\nprice 5-7",
      ]);
    },
  );

  test.skipIf(lacks("pyright-langserver"))("pyright finds new errors and symbols", async () => {
    const files = {
      "price.py": "def price(cents: int) -> int:\n    return cents\n",
      "main.py": "from price import price\nold: str = 1\nprice(1)\n",
    };
    const { results } = await run(
      [
        edit("main.py", "price(1)", 'price("1")'),
        edit("main.py", 'price("1")', "price(2)"),
        bash("echo 'tax = 1' > tax.py; sed -i '1i # Prices' price.py"),
        edit("main.py", "price(2)", "from tax import tax\nprice(tax)"),
        call("lsp", { action: "definition", path: "main.py", symbol: "price", line: 4 }),
        call("lsp", { action: "references", path: "price.py", symbol: "price" }),
        call("lsp", { action: "symbols", path: "price.py" }),
      ],
      { files, policy: { lsp: { "**/*.py": ["pyright-langserver", "--stdio"] } } },
    );
    expect(results).toEqual([
      expect.stringMatching(/^Edited line 3.(\n\d:.*)+\nNew errors:\nline 3: Argument of type [^\n]*$/),
      expect.stringMatching(/^Edited line 3.(\n\d:.*)+$/),
      "[no output]",
      expect.stringMatching(/^Edited line 3.(\n\d:.*)+$/),
      "price.py:2: def price(cents: int) -> int:",
      expect.stringContaining("main.py:4: price(tax)"),
      "price 2-3",
    ]);
  });
});
