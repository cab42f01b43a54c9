import { scalar } from "./workflow-text.ts";
import { PLACEHOLDER_ACTION } from "./workflows.ts";

export interface PolicyPlan {
  /** `owner/name@ref`. */
  action: string;
  checks: string[];
  setup: string[];
  hosts: string[];
}

export function policyText({ action, checks, setup, hosts }: PolicyPlan): string {
  const list = (items: string[], indent = "  "): string => items.map((item) => `${indent}- ${scalar(item)}`).join("\n");
  const sections = [
    "# What errand may do in this repository. Every key is optional; `errand doctor` tries this file out.",
    checks.length > 0
      ? `# A pull request is marked ready only when these pass on it.\nchecks:\n${list(checks)}`
      : "# A pull request is marked ready only when these pass on it. None were found, so name yours.\n# checks: [./run-tests.sh]",
    hosts.length > 0
      ? `# Commands can reach these hosts and no others.\nnetwork:\n  allow:\n${list(hosts, "    ")}`
      : "# Commands have no network. To let them install packages, name your registry's hosts.\n# network: { allow: [packages.example.com] }",
  ];
  if (setup.length > 0)
    sections.push(`# Runs before the checks when a change alters the dependencies.\nsetup:\n${list(setup)}`);
  sections.push("# The ceilings of one run. The cost is in US dollars.\n# limits: { timeout: 30m, cost: 5 }");
  const folder = action.replace(/^([^/]+\/[^/@]+)([^@]*)@(.*)$/, "$1/$3$2");
  const schema = `https://raw.githubusercontent.com/${folder}/errand.schema.json`;
  if (action !== PLACEHOLDER_ACTION) sections.unshift(`# yaml-language-server: $schema=${schema}`);
  return `${sections.join("\n\n")}\n`;
}
