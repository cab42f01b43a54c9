import { realpathSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { messageOf, SetupError } from "../errors.ts";
import { isRecord } from "../json.ts";
import type { Model } from "../models/types.ts";
import type { WorkspaceSettings } from "../sandbox/types.ts";
import type { RunSetup } from "./types.ts";

/** The schema is sent with every request. */
const MAX_SCHEMA_LENGTH = 100_000;

export function parseOutputSchema(text: string | undefined): Record<string, unknown> | undefined {
  if (!text?.trim()) return undefined;
  if (text.length > MAX_SCHEMA_LENGTH)
    throw new SetupError(`"output_schema" is over ${MAX_SCHEMA_LENGTH} characters. Shorten it.`);
  let schema: unknown;
  try {
    schema = JSON.parse(text.trim());
  } catch (error) {
    throw new SetupError(`"output_schema" is not valid JSON: ${messageOf(error)}`);
  }
  if (!isRecord(schema)) {
    throw new SetupError('"output_schema" must be a JSON Schema object, such as {"type": "object"}.');
  }
  return schema;
}

/** Gives the folder as a plain path from the checkout's top. `name` is what the user called the setting. */
export function folderInside(root: string, folder: string, name: string): string {
  const absolute = resolve(root, folder);
  const isFolder = statSync(absolute, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? relative(root, realpathSync(absolute)) : undefined;
  if (path === undefined || path.split("/")[0] === "..") {
    throw new SetupError(`${name} must be a folder inside ${root}, and ${folder} is not.`);
  }
  return path || ".";
}

/** A ceiling in dollars cannot be kept without a price. */
export function refuseUnpricedModels({ models, policy }: Pick<RunSetup, "models" | "policy">): void {
  const unpriced = models.find((model) => !hasPrice(model));
  if (!unpriced || policy.limits.cost === undefined) return;
  throw new SetupError(
    `A cost limit is set, but the price of ${unpriced.id} is unknown. Give it in ${policy.file}, in dollars per million tokens ` +
      `(models: { "${unpriced.id}": { input: 1, output: 5 } }), or remove "max_cost" and "limits.cost".`,
  );
}

export function hasPrice(model: Model): boolean {
  return model.price({ input: 1, cached: 0, cacheWrite: 0, output: 1 }) !== undefined;
}

export function workspaceSettings(
  setup: Pick<RunSetup, "policy" | "sandbox" | "workingDirectory" | "fromStranger">,
): WorkspaceSettings {
  const { policy, sandbox, workingDirectory, fromStranger } = setup;
  const { files, env, network } = policy;
  return { sandbox, workingDirectory, hide: files.hide, expose: files.expose, env, network, fromStranger };
}

/** A stranger's code or text gets the sandbox, and none of what the policy or a writer grants. */
export function limitedForStranger(setup: RunSetup): RunSetup {
  const { policy, sandbox } = setup;
  if (sandbox === "off") {
    throw new SetupError(
      `A ${setup.job} of what a stranger wrote needs the sandbox. Remove "sandbox: off", and use a runner that has one.`,
    );
  }
  const network = { allow: [], services: [] };
  return {
    ...setup,
    policy: { ...policy, env: [], network, files: { ...policy.files, expose: [] }, mcp: {} },
    allowed: [],
  };
}
