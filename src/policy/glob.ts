// Glob libraries compile to regular expressions, on which `*-*-*-*-*-*-*.snap` backtracks for hours. This matcher
// carries the set of positions reached so far through the pattern, so it takes at most pattern length x text length.

/**
 * - `path`: `*`, `?` and `[a-z]` stay inside one folder, `**` as a whole segment crosses folders, `{a,b}` gives
 *   choices, and a backslash escapes. Names that start with a dot are not special.
 * - `text`: as in a shell's `case`, `*` and `?` match slashes too. For commands, tools and tests.
 * - `workflow`: GitHub's branch and path filters. `**` crosses folders anywhere, `?` makes the character before it
 *   optional, and `+` repeats it. A leading `!` is for the caller to handle.
 */
export type GlobSyntax = "path" | "text" | "workflow";

/** From the positions in the text where this part may start to those where it may end, both ascending. */
type Step = (text: string, starts: number[]) => number[];

const MAX_EXPANSIONS = 1000;
const MAX_BRACE_DEPTH = 20;
const TOKEN = /\\.|\*+|\[[!^]?(?:\[:[a-z]+:\]|(?!\[:[a-z]+:\])[^\]]){1,200}\]|./gsu;
const NAMED_CLASSES: Record<string, string> = {
  alnum: "a-zA-Z0-9",
  alpha: "a-zA-Z",
  blank: " \t",
  digit: "0-9",
  lower: "a-z",
  punct: "!-/:-@[-`{-~",
  space: " \t-\r",
  upper: "A-Z",
  xdigit: "0-9a-fA-F",
};

/** A test of a whole text against the pattern. Letter case matters. */
export function compileGlob(pattern: string, syntax: GlobSyntax = "path"): (text: string) => boolean {
  if (!/[*?+[{\\]/.test(pattern)) return (text) => text === pattern;
  const source = syntax === "text" ? pattern.replaceAll("\\", "\\\\") : pattern;
  const step = sequence(source.match(TOKEN) ?? [], syntax, 0);
  return (text) => step(text, [0]).at(-1) === text.length;
}

export function matchesGlob(pattern: string, text: string, syntax: GlobSyntax = "path"): boolean {
  return pattern === text || compileGlob(pattern, syntax)(text);
}

/** `a{b,c}` gives `ab` and `ac`. Ask `hasTooManyChoices` first. */
export function expandBraces(pattern: string): string[] {
  const braces = /\{([^{},]*,[^{}]*)\}/.exec(pattern);
  if (!braces) return [pattern];
  return (braces[1] ?? "").split(",").flatMap((choice) => expandBraces(pattern.replace(braces[0], () => choice)));
}

export function hasTooManyChoices(pattern: string): boolean {
  const groups = pattern.split(/[{}]/).slice(1, -1);
  return groups.reduce((count, group) => count * group.split(",").length, 1) > MAX_EXPANSIONS;
}

function sequence(tokens: string[], syntax: GlobSyntax, depth: number): Step {
  const steps: Step[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const [before = "/", token = "", after = "/"] = [tokens[at - 1], tokens[at], tokens[at + 1]];
    const braces = token === "{" && syntax !== "workflow" && depth < MAX_BRACE_DEPTH && choicesAt(tokens, at);
    if (braces) {
      steps.push(either(braces.choices.map((choice) => sequence(choice, syntax, depth + 1))));
      at = braces.end;
    } else if (token.startsWith("*")) {
      const isSegment = token.length > 1 && syntax !== "text" && before === "/" && after === "/";
      const crosses = syntax === "text" || isSegment || (syntax === "workflow" && token.length > 1);
      if (isSegment && at + 1 < tokens.length) {
        steps.push(either([nothing, chain([star(true), literal("/")])]));
        at++;
      } else steps.push(star(crosses));
    } else if (syntax === "path" && token === "/" && after === "**" && at + 2 === tokens.length) {
      // `docs/**` covers `docs` itself, which may be a link.
      steps.push(either([nothing, chain([literal("/"), star(true)])]));
      at++;
    } else if (syntax === "workflow" && (after === "?" || after === "+")) {
      const step = single(token, syntax);
      steps.push(after === "?" ? either([nothing, step]) : repeated(step));
      at++;
    } else steps.push(single(token, syntax));
  }
  return chain(steps);
}

/** The choices of the `{a,b}` or `{1..3}` that opens here. Other braces are plain characters. */
function choicesAt(tokens: string[], start: number): { choices: string[][]; end: number } | undefined {
  const range = /^\{(\w)\.\.(\w)\}$/.exec(tokens.slice(start, start + 6).join(""));
  if (range) return { choices: [[`[${range[1]}-${range[2]}]`]], end: start + 5 };
  const choices: string[][] = [[]];
  let open = 0;
  for (let end = start + 1; end < tokens.length; end++) {
    const token = tokens[end] ?? "";
    if (token === "}" && open === 0) return choices.length > 1 ? { choices, end } : undefined;
    open += Number(token === "{") - Number(token === "}");
    if (token === "," && open === 0) choices.push([]);
    else choices.at(-1)?.push(token);
  }
  return undefined;
}

function single(token: string, syntax: GlobSyntax): Step {
  const isAllowed = (character: string): boolean => syntax === "text" || character !== "/";
  if (token === "?") return character(isAllowed);
  if (!/^\[./s.test(token)) return literal(token.replace(/^\\(?=.)/s, ""));
  const isNegated = /^\[[!^][^\]]/.test(token);
  const body = token.slice(isNegated ? 2 : 1, -1).replace(/\[:([a-z]+):\]/g, (all, name) => NAMED_CLASSES[name] ?? all);
  const ranges = [...body.matchAll(/(.)(?:-(.))?/gsu)];
  const isListed = (found: string): boolean => ranges.some(([, from = "", to = from]) => from <= found && found <= to);
  // Brackets also stand for themselves, as in the folder app/[id] or the test parse[empty].
  return either([character((found) => isAllowed(found) && isListed(found) !== isNegated), literal(token)]);
}

const nothing: Step = (_, starts) => starts;

function literal(wanted: string): Step {
  return (text, starts) => starts.filter((at) => text.startsWith(wanted, at)).map((at) => at + wanted.length);
}

function character(fits: (character: string) => boolean): Step {
  return (text, starts) =>
    starts.flatMap((at) => {
      const found = at < text.length ? String.fromCodePoint(text.codePointAt(at) ?? 0) : "";
      return found && fits(found) ? [at + found.length] : [];
    });
}

function star(crossesSlashes: boolean): Step {
  return (text, starts) => {
    const ends: number[] = [];
    for (let at of starts) {
      if (at <= (ends.at(-1) ?? -1)) continue;
      ends.push(at);
      while (at < text.length && (crossesSlashes || text[at] !== "/")) ends.push(++at);
    }
    return ends;
  };
}

function repeated(step: Step): Step {
  return (text, starts) => {
    // A set's iterator also visits what is added on the way.
    const ends = new Set(step(text, starts));
    for (const at of ends) for (const end of step(text, [at])) ends.add(end);
    return [...ends].sort((one, other) => one - other);
  };
}

function either(steps: Step[]): Step {
  return (text, starts) => [...new Set(steps.flatMap((step) => step(text, starts)))].sort((one, other) => one - other);
}

function chain(steps: Step[]): Step {
  return (text, starts) =>
    steps.reduce((reached, step) => (reached.length > 0 ? step(text, reached) : reached), starts);
}

/** Whether a path or a branch starts a workflow. As on GitHub, the last pattern that matches decides, and `!` negates. */
export function passesFilter(name: string, { paths, ignore = [] }: { paths?: string[]; ignore?: string[] }): boolean {
  const matches = (patterns: string[]): boolean =>
    patterns.findLast((pattern) => matchesGlob(pattern.replace(/^!/, ""), name, "workflow"))?.startsWith("!") === false;
  return (!paths || matches(paths)) && !matches(ignore);
}
