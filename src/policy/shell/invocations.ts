import { type Assignment, type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import { COMPUTED, fieldsOf, MARKS, programOf, show, textOf, type Variables, wordOf } from "./words.ts";
import { type Inner, isDescriptor, unwrap } from "./wrappers.ts";

export interface Invocation {
  words: string[];
  /** False when only the ask and deny rules apply, because the allow rules are checked on its wrapper or its inner command. */
  needsAllowing: boolean;
}

export interface Reading {
  invocations: Invocation[];
  /** Why some part of the line cannot be judged, and how to write it so that it can. */
  problem?: string;
}

interface Place {
  reading: Reading;
  /** Characters that may still be read, shared by the whole line: nesting cannot multiply the work. */
  budget: { left: number };
  launched: boolean;
  variables: Variables;
  /** The whole line, and every variable that was taken as known in it. Absent when none is to be. */
  tracking?: { line: string; assumed: Map<string, string> };
}

/** Each assignment costs a search of the line. */
const MAX_TRACKED = 10_000;
const SYSTEM_PROGRAM = /^((\/usr(\/local)?)?\/bin\/)?[^/]+$/;
/** Bash expands a subscript when it evaluates one, even if it came in quotes. */
const SUBSCRIPT = /^[\w=]+\[[^\]]*(\$\(|`)/;

/** Every command that a line of bash can run, as far as its text tells. */
export function readLine(line: string): Reading {
  const assumed = new Map<string, string>();
  const isShort = line.length <= MAX_TRACKED;
  const reading = read(line, isShort ? { line: line.replaceAll("\\\n", ""), assumed } : undefined);
  const isUnsafe = assumed.size > 0 && reading.invocations.some(({ words }) => mayReassign(words, assumed));
  return isUnsafe ? read(line) : reading;
}

function read(line: string, tracking?: Place["tracking"]): Reading {
  const reading: Reading = { invocations: [] };
  const budget = { left: 100_000 + 10 * line.length };
  try {
    readScript(line, { reading, budget, launched: false, variables: new Map(), tracking });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    reading.problem = "it is nested too deeply. Split it into simpler commands";
  }
  return reading;
}

function readScript(script: string, place: Place): void {
  spend(place, script.length);
  visit(parse(script), place, false);
}

function visit(node: SyntaxNode, place: Place, inArithmetic: boolean): void {
  if (node.type === "Script" && node.errors?.[0]) {
    place.reading.problem ??= `it is not valid bash (${show([node.errors[0].message])}). Fix its syntax`;
  } else if (node.type === "Command") {
    readCommand(node, place);
  } else if (node.type === "Transform" && node.operand.value === "P") {
    place.reading.problem ??= "it expands a variable as a prompt, which can run commands. Leave out the @P";
  } else if (node.type === "Word" && node.text.includes("[") && SUBSCRIPT.test(wordOf(node))) {
    readExpansions(wordOf(node), place);
  } else if (node.type === "SingleQuoted" || node.type === "AnsiCQuoted") {
    if (inArithmetic && /\$\(|`/.test(node.value)) readExpansions(node.value, place);
  } else if (node.type === "ArithmeticWord" && !node.parts && /\$\(|`/.test(node.value)) {
    readExpansions(node.value, place);
  }
  const arithmetic = node.type.startsWith("Arithmetic") || node.type === "Slice" || ("index" in node && !!node.index);
  const runsInOrder = node.type === "Script" || (node.type === "AndOr" && !node.operators.includes("||"));
  let { variables } = place;
  forEachChild(node, (child) => {
    visit(child, { ...place, variables }, arithmetic || (inArithmetic && node.type !== "Statement"));
    if (!runsInOrder || !place.tracking) return;
    variables = variablesAfter(child, variables, place.tracking.line);
    for (const [name, value] of variables) place.tracking.assumed.set(name, value);
  });
}

function readExpansions(text: string, place: Place): void {
  readScript(`_="${text}"`, place);
}

function readCommand({ name, args, redirects }: Command, place: Place): void {
  if (name)
    readWords(
      [name, ...args].flatMap((word) => fieldsOf(word, place.variables)),
      redirects,
      place,
    );
  // A bare redirection writes a file as `:` would.
  else if (redirects.length > 0) readWords([":"], [], place);
}

function readWords(words: string[], redirects: readonly Redirection[], place: Place): void {
  const [name] = words;
  if (name === undefined) return;
  spend(place, words.length + 10);
  if (MARKS.test(programOf(name))) {
    place.reading.problem ??= "the name of a command is only known when it runs. Write the name out";
    return;
  }
  const { role, inner = [] } = unwrap(words) ?? {};
  const seeThrough = role === "prefix" && inner.length > 0 && SYSTEM_PROGRAM.test(name);
  place.reading.invocations.push({ words, needsAllowing: !seeThrough && !place.launched });
  // Another shell does not inherit the line's variables.
  const inside: Place = {
    ...place,
    launched: place.launched || role === "launcher",
    variables: new Map(),
    tracking: undefined,
  };
  for (const part of inner) readInner(part, redirects, inside);
}

function readInner(inner: Inner, redirects: readonly Redirection[], place: Place): void {
  if (inner === "stdin") readInput(redirects, place);
  else if (inner === "pipe") readInput([], place);
  else if ("script" in inner) readScript(inner.script, place);
  else readWords(inner.words, redirects, place);
}

function readInput(redirects: readonly Redirection[], place: Place): void {
  const input = redirects.findLast(
    ({ operator, descriptor }) =>
      operator.startsWith("<") && (!descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 0)),
  );
  const target = input && input.type !== "HereDoc" && input.target ? wordOf(input.target) : COMPUTED;
  if (input?.type === "HereDoc") {
    const { parts, text } = input.body;
    const unquoted = (): string => text.replace(/\\([$`\\])|\\\n/g, "$1");
    const body = input.delimiter?.quoted ? text : parts ? textOf(parts) : unquoted();
    readScript(input.operator === "<<-" ? body.replace(/^\t+/gm, "") : body, place);
  } else if (input?.type === "HereString") {
    readScript(target, place);
  } else if (input?.operator === "<" && !isDescriptor(target)) {
    readWords(["bash", target], [], place);
  } else {
    place.reading.problem ??= "a shell reads its commands from a pipe. Run the commands themselves, or a script file";
  }
}

function spend({ budget }: Place, amount: number): void {
  budget.left -= amount;
  if (budget.left < 0) throw new RangeError("The line takes too long to read.");
}

// Variables that a line sets once and then uses, as in `PY=python3; $PY -V`. Any other expansion stays computed.

/** Bash changes these by itself. */
const SPECIAL = /^(_|BASH\w*|(OLD)?PWD|REPLY|OPT(ARG|IND)|MAPFILE|COPROC\w*|DIRSTACK|FUNCNAME|PIPESTATUS)$/;
/** Builtins that set a variable which an argument names. */
const SETTERS = /^(declare|typeset|local|export|readonly|read|readarray|mapfile|getopts|unset|let|eval|trap|alias)$/;

/** The variables once this command has certainly run. `line` is all the text that could set them again. */
function variablesAfter(node: SyntaxNode, known: Variables, line: string): Variables {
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
function mayReassign([program = "", ...args]: string[], variables: Variables): boolean {
  if (!SETTERS.test(programOf(program)) && !(program === "printf" && args[0]?.startsWith("-v"))) return false;
  return args.some((arg) => {
    const [name = "", ...value] = arg.split("=");
    if (program === "export" && variables.get(name) === value.join("=")) return false;
    return (
      MARKS.test(program === "export" ? name : arg) || [...variables.keys(), "IFS"].some((one) => arg.includes(one))
    );
  });
}
