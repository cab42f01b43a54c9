import { expandBraces, hasTooManyChoices, matchesGlob } from "./glob.ts";
import { COMPUTED, firstOperands, GIT_OPTIONS, isOption, MARKS, programOf, splitOptions } from "./shell/words.ts";

/** A prefix of words, each of them a glob. */
export interface Rule {
  text: string;
  words: string[];
}

/** `perhaps`: it depends on a word that is only known when the line runs. */
export type Match = "yes" | "perhaps" | "no";

const WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;
const CLUSTER = /^-[A-Za-z]+$/;

/** One rule for each choice of its `{a,b}` alternatives. */
export function compileRule(text: string): Rule[] {
  return expandBraces(text).map((choice) => {
    const words = wordsOf(choice);
    // A prefix already covers whatever follows it.
    while (words.length > 1 && words.at(-1) === "*") words.pop();
    return { text, words };
  });
}

export function wordsOf(text: string): string[] {
  return (text.match(WORD) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** Why a rule could never match, if it could not. */
export function ruleFault(text: string): string | undefined {
  if (text.length > 1000 || text.split("{").length > 4 || hasTooManyChoices(text))
    return "Split it into simpler rules.";
  if (text.startsWith("Bash(")) return 'Write only the start of the command, such as "npm test".';
  if (/^\w+=/.test(text)) return "A rule starts at the command's name. Leave out the variable.";
  const joined = text.match(WORD)?.some((word) => /^(&&?|\d?[<>]+)$|^[^"']*[|;]/.test(word));
  return joined
    ? "Each command of a line is judged alone, so write one rule for each, with no redirection."
    : undefined;
}

/** An allow rule takes the words as they stand: `./npm test` is not `npm test`. */
export function allows(rule: Rule, words: string[]): boolean {
  return rule.words.every((pattern, at) => at < words.length && matchesWord(pattern, words[at] ?? ""));
}

/** An ask or deny rule sees past the program's folder, and past options wherever they stand. */
export function catches(rule: Rule, words: string[]): Match {
  const program = programOf(words[0] ?? "");
  const [wanted = "", ...patterns] = rule.words;
  const named = /\/[*?]+$/.test(wanted)
    ? matchesWord(wanted.replace(/^\.\//, ""), (words[0] ?? "").replace(/^\.\//, ""))
    : matchesWord(programOf(wanted), program);
  if (!named) return "no";
  const args = words.slice(1);
  // Git's options are known, so `git --no-pager stash push` is not taken for a push.
  const git = program === "git" ? splitOptions(args, GIT_OPTIONS) : undefined;
  const start = git?.options.every(([name = ""]) => !MARKS.test(name)) ? args.length - git.rest.length : 0;
  const holds = (fits: Fits): boolean =>
    patterns.filter(isOption).every((option) => hasOption(option, args, fits)) &&
    hasOperands(patterns, args, isOption(patterns[0] ?? "") ? 0 : start, fits);
  if (holds(matchesWord)) return "yes";
  return args.some((arg) => MARKS.test(arg)) && holds(mayMatch) ? "perhaps" : "no";
}

type Fits = (pattern: string, word: string) => boolean;

const matchesWord: Fits = (pattern, word) => matchesGlob(pattern, word, "text");

function hasOption(option: string, args: string[], fits: Fits): boolean {
  // A computed operand is not taken for an option, or no rule with one would let `rm "$file"` through.
  const options = args.filter(isOption);
  if (options.some((arg) => fits(option, arg) || fits(`${option}=*`, arg))) return true;
  const letters = options.filter((arg) => CLUSTER.test(arg)).join("");
  return CLUSTER.test(option) && option.split("").every((letter) => letters.includes(letter));
}

/** The rule's operands must lead the command's. Those that follow an option in the rule may stand anywhere later. */
function hasOperands(patterns: string[], args: string[], start: number, fits: Fits): boolean {
  let places = [start];
  let anywhere = false;
  for (const pattern of patterns) {
    anywhere ||= isOption(pattern);
    if (isOption(pattern)) continue;
    const candidates = anywhere
      ? args.map((_, at) => at).slice(places[0] ?? args.length)
      : likelyOperands(args, places);
    // The value of --method=POST, or of -XPOST.
    const valueOf = (at: number): string => (args[at] ?? "").replace(/^--[^=]*=|^-[A-Za-z](?=.)/, "");
    places = candidates.filter((at) => fits(pattern, valueOf(at))).map((at) => at + 1);
  }
  return places.length > 0;
}

/** In `npm --prefix "$dir" test` the computed word is the option's value, and no subcommand. */
function likelyOperands(args: string[], starts: number[]): number[] {
  let places: number[] = [];
  for (const start of starts) {
    if (start <= (places.at(-1) ?? -1)) continue;
    const found = firstOperands(args, start);
    places = places.concat(found.filter((at) => at === found.at(-1) || args[at] !== COMPUTED));
  }
  return places;
}

/** Whether the marks in a word could be filled in so that it matches, going by how both start and end. */
function mayMatch(pattern: string, word: string): boolean {
  if (!MARKS.test(word)) return matchesWord(pattern, word);
  if (!word.includes(COMPUTED) && pattern.split("/").length > word.split("/").length) return false;
  const [known, fixed] = [word.split(MARKS), pattern.split(/[*?]|\[.+?\]/)];
  const [head = "", tail = "", fixedHead = "", fixedTail = ""] = [known[0], known.at(-1), fixed[0], fixed.at(-1)];
  const open = fixed.length > 1;
  return (
    (fixedHead.startsWith(head) || (open && head.startsWith(fixedHead))) &&
    (fixedTail.endsWith(tail) || (open && tail.endsWith(fixedTail)))
  );
}
