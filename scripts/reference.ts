// The files that are made from the code: the policy's JSON Schema, and the manual's tables of keys and flags.
import { readFileSync } from "node:fs";
import * as z from "zod/mini";
import { createProgram } from "../src/app/cli/program.ts";
import { DEFAULT_COST_LIMIT, DEFAULT_POLICY_FILE, defaultPolicy } from "../src/policy/defaults.ts";
import { LISTS } from "../src/policy/fields.ts";
import { policySchema } from "../src/policy/schema.ts";

/** Each file's path, its text now, and its text as it should be. */
export function referenceFiles() {
  const makers = {
    "errand.schema.json": () => `${JSON.stringify(jsonSchema(), null, 2)}\n`,
    "docs/policy.md": (text) => text.replace(/^\| Key \| Default .*(\n\|.*)*/m, keyTable),
    "docs/cli.md": (text) => text.replace(/(?<=<!-- flags: (.+) -->)(\n\|.*)+/g, (_, name) => `\n${flagTable(name)}`),
  };
  return Object.entries(makers).map(([name, make]) => {
    const path = new URL(`../${name}`, import.meta.url);
    const text = readFileSync(path, "utf8");
    return { path, text, wanted: make(text) };
  });
}

function optionsOf(name) {
  return name
    .split(" ")
    .reduce((parent, word) => parent.commands.find((command) => command.name() === word), createProgram()).options;
}

/** The common flags are listed once, under `run`. Another command that takes them all lists only those that differ. */
function flagTable(name) {
  const common = optionsOf("run").filter(({ envVar }) => envVar);
  const all = optionsOf(name);
  const takesCommon = name !== "run" && common.every(({ flags }) => all.some((option) => option.flags === flags));
  const isCommon = (option) =>
    common.some((one) => one.flags === option.flags && one.description === option.description);
  const options = takesCommon ? all.filter((option) => !isCommon(option)) : all;
  const rows = options.map(({ flags, envVar, description, argChoices }) => {
    const choices = argChoices ? `${argChoices.map((choice) => `\`${choice}\``).join(" or ")}: ` : "";
    return `| \`${flags}\` | ${envVar ? `\`${envVar}\`` : ""} | ${choices}${description} |`;
  });
  return ["| Flag | Variable | Meaning |", "|---|---|---|", ...rows].join("\n");
}

function jsonSchema() {
  const { $schema, ...root } = z.toJSONSchema(policySchema(), {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema: schema }) {
      if (!LISTS.has(zodSchema)) return;
      // One item may stand for a list of one.
      schema.anyOf = [{ type: "array", items: schema.items }, schema.items];
      delete schema.type;
      delete schema.items;
    },
  });
  const defaults = defaultPolicy(DEFAULT_POLICY_FILE);
  addDefaults(root, { ...defaults, limits: { ...defaults.limits, cost: DEFAULT_COST_LIMIT } });
  return { $schema, title: "errand policy", ...root };
}

function keyTable() {
  const cell = (value) =>
    value === undefined ? "" : `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;
  const rows = leaves(jsonSchema(), "").map(
    ([key, leaf]) => `| \`${key}\` | ${cell(leaf.default)} | ${leaf.description} |`,
  );
  return ["| Key | Default | Meaning |", "|---|---|---|", ...rows].join("\n");
}

function addDefaults(schema, defaults) {
  for (const [name, property] of Object.entries(schema.properties)) {
    if (property.properties) addDefaults(property, defaults[name]);
    else property.default = name.endsWith("timeout") ? `${defaults[name] / 60_000}m` : defaults[name];
  }
}

function leaves(schema, prefix) {
  return Object.entries(schema.properties).flatMap(([name, property]) => {
    const key = prefix + name;
    if (property.properties && !prefix) return leaves(property, `${key}.`);
    const named = property.additionalProperties?.properties
      ? leaves(property.additionalProperties, `${key}.NAME.`)
      : [];
    return [[key, property], ...named];
  });
}
