// Variables that a line sets once and then uses, as in `PY=python3; $PY -V`. Any other expansion stays computed.
import type { Assignment, SyntaxNode } from "unbash";
import { MARKS, type Variables, programOf, wordOf } from "./words.ts";

/** Bash changes these by itself. */
const SPECIAL = /^(_|BASH\w*|(OLD)?PWD|REPLY|OPT(ARG|IND)|MAPFILE|COPROC\w*|DIRSTACK|FUNCNAME|PIPESTATUS)$/;
/** Builtins that set a variable which an argument names. */
const SETTERS = /^(declare|typeset|local|export|readonly|read|readarray|mapfile|getopts|unset|let|eval|trap|alias)$/;

/** The variables once this command has certainly run. `line` is all the text that could set them again. */
export function variablesAfter(node: SyntaxNode, known: Variables, line: string): Variables {
  if (node.type === "Statement") return node.background ? known : variablesAfter(node.command, known, line);
  if (node.type === "AndOr") return node.commands[0] ? variablesAfter(node.commands[0], known, line) : known;
  if (node.type !== "Command" || node.redirects.length > 0 || known.size >= 20) return known;
  const parts = !node.name ? node.prefix : node.name.text === "export" ? node.args : [];
  const assigned = parts
    .slice(0, 20)
    .flatMap((part) => (part.type === "Assignment" ? constantOf(part, known, line) : []));
  return assigned.length === 0 ? known : new Map([...known, ...assigned]);
}

function constantOf({ name, value, append, index }: Assignment, known: Variables, line: string): [string, string][] {
  if (append || index || value.type !== "Word" || SPECIAL.test(name) || line.includes("IFS")) return [];
  const text = wordOf(value, known);
  const mentions = line.split(/\$\{?\w+|\W/).filter((word) => word === name).length;
  return mentions === 1 && /^[\w ./:=,@+\uE000-]{1,500}$/.test(text) ? [[name, text]] : [];
}

/** Whether this command could give one of these variables another value, under a name that is quoted or computed. */
export function mayReassign([program = "", ...args]: string[], variables: Variables): boolean {
  if (!SETTERS.test(programOf(program)) && !(program === "printf" && args[0]?.startsWith("-v"))) return false;
  return args.some((arg) => {
    const [name = "", ...value] = arg.split("=");
    if (program === "export" && variables.get(name) === value.join("=")) return false;
    return (
      MARKS.test(program === "export" ? name : arg) || [...variables.keys(), "IFS"].some((one) => arg.includes(one))
    );
  });
}
