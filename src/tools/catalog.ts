import { bash } from "./bash.ts";
import { editFile } from "./edit-file.ts";
import type { Diagnose } from "./lsp/types.ts";
import { readFile } from "./read-file.ts";
import { subagent } from "./subagent.ts";
import { todoWrite } from "./todo-write.ts";
import type { Tool } from "./tool.ts";
import type { ToolboxSetup } from "./toolbox.ts";
import { writeFile } from "./write-file.ts";

const undiagnosed: Diagnose = async (_path, change) => change().then(() => "");

/** Every tool that this conversation has. One that is not set up is never loaded. */
export async function openTools(setup: ToolboxSetup): Promise<{ tools: Tool[]; close(): Promise<void> }> {
  const { instructions, outputSchema } = setup;
  const diagnose = undiagnosed;

  const tools = [bash, readFile(instructions), writeFile(diagnose), editFile(diagnose), todoWrite];
  if (setup.subagent) tools.push(subagent(setup.subagent));
  if (outputSchema) tools.push((await import("./submit-result.ts")).submitResult(outputSchema));
  return { tools, close: async () => {} };
}
