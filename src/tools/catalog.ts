import { bash } from "./bash.ts";
import { editFile } from "./edit-file.ts";
import type { Diagnose } from "./lsp/server.ts";
import { readFile } from "./read-file.ts";
import { subagent } from "./subagent.ts";
import { todoWrite } from "./todo-write.ts";
import type { ToolSet } from "./tool.ts";
import type { ToolboxSetup } from "./toolbox.ts";
import { writeFile } from "./write-file.ts";

/** Hosts that serve packages and no pages worth reading, by the words that registries and their mirrors are named with. */
const PACKAGE_HOST =
  /^(?!(docs?|www|help|blog)\.)(.*\.)?(registry|repo\d?|proxy|sum|mirrors?|packages|plugins|npm\w*|yarnpkg|pypi|pythonhosted|crates|rubygems|maven|nuget|packagist|conda)\./i;

const withoutDiagnostics: Diagnose = async (_path, change) => change().then(() => "");

/** Every tool that this conversation has. One that is not set up is never loaded. */
export async function openTools(setup: ToolboxSetup): Promise<ToolSet> {
  const { policy, instructions, outputSchema } = setup;
  const hasLanguages = Object.keys(policy.lsp).length > 0;
  const languages = hasLanguages ? (await import("./lsp/tool.ts")).openLanguageServers(policy.lsp) : undefined;
  const diagnose = languages?.diagnose ?? withoutDiagnostics;

  const tools = [bash(), readFile(instructions), writeFile(diagnose), editFile(diagnose), todoWrite];
  if (setup.subagent) tools.push(subagent(setup.subagent));
  tools.push(...(setup.extra ?? []));
  if (setup.finish) tools.push(setup.finish);
  if (policy.network.allow.some((host) => !PACKAGE_HOST.test(host)) || "fetch_url" in policy.tools)
    tools.push((await import("./fetch-url.ts")).fetchUrl);
  if (outputSchema) tools.push((await import("./submit-result.ts")).submitResult(outputSchema));

  const opening = Object.entries(policy.mcp).map(async ([name, server]) => {
    return (await import("./mcp/tools.ts")).openMcpServer(name, server, setup);
  });
  const served = [...(languages ? [languages] : []), ...(await Promise.all(opening))];
  return {
    tools: [...tools, ...served.flatMap((set) => set.tools)],
    close: async () => void (await Promise.allSettled(served.map((set) => set.close()))),
  };
}
