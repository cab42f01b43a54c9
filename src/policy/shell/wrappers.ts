// Programs that run other commands, and where in their arguments those are.
import { shellQuote } from "../../text.ts";
import { COMPUTED, firstOperands, GIT_OPTIONS, GLOBBED, MARKS, programOf, splitOptions, type Syntax } from "./words.ts";

/** A command, a script, the script on the program's standard input, or one that another command writes. */
export type Inner = { words: string[] } | { script: string } | "stdin" | "pipe";

export interface Wrapping {
  /**
   * `prefix`: it only changes how the inner command runs, so it needs no allow rule of its own.
   * `host`: it and its inner commands are each judged in full.
   * `launcher`: it is judged in full, and what it may launch is held to the ask and deny rules.
   */
  role: "prefix" | "host" | "launcher";
  inner: Inner[];
}

const PREFIXES = new Map<string, Syntax>([
  ["builtin", [""]],
  ["busybox", [""]],
  ["chrt", ["TPD", "sched-runtime sched-period sched-deadline", 1]],
  ["command", [""]],
  ["env", ["uCSaP", "unset chdir split-string argv0"]],
  ["exec", ["a"]],
  ["flock", ["wE", "timeout wait conflict-exit-code", 1]],
  ["ionice", ["cn", "class classdata"]],
  ["nice", ["n", "adjustment"]],
  ["nohup", [""]],
  ["setsid", [""]],
  ["stdbuf", ["ioe", "input output error"]],
  ["taskset", ["", "", 1]],
  ["time", ["fo", "format output"]],
  ["timeout", ["sk", "signal kill-after", 1]],
  ["unbuffer", [""]],
  ["watch", ["nq", "interval equexit"]],
  ["xargs", ["adEILnPsJ", "arg-file delimiter max-args max-procs max-chars process-slot-var"]],
]);

const MAX_GUESSES = 40;
/** Options of launchers that never take a value, so the word after one is the command. */
const SWITCHES =
  /^(-[yq]|--(yes|quiet|silent|frozen|locked|offline|isolated|active|exact|dev|all-(extras|groups|packages)|no-(sync|install|project|dev|cache|progress|capture-output)))$/;
/** For the other launchers, a `-c` belongs to the command that they launch. */
const TAKES_SCRIPT = /^(p?npx|p?npm|yarn|bunx?|corepack|mise|runuser|sudo|doas)$/;

const SHELLS = new Set(["bash", "sh", "dash", "zsh", "ksh", "mksh", "ash", "rbash", "fish"]);

/** Each with the subcommands that launch something. An empty list means that the program itself does. */
const LAUNCHERS = new Map<string, string[]>([
  ...(
    "npx pnpx bunx uvx corepack cross-env dotenv xvfb-run strace ltrace valgrind unshare nsenter setpriv prlimit " +
    "fakeroot chronic caffeinate runuser sudo doas"
  )
    .split(" ")
    .map((name): [string, string[]] => [name, []]),
  ...["uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "conda", "mamba", "micromamba", "pixi"].map(
    (name): [string, string[]] => [name, ["run"]],
  ),
  ...["npm", "pnpm", "yarn", "bun", "bundle", "mise", "asdf", "pyenv", "rbenv"].map((name): [string, string[]] => [
    name,
    ["exec", "x", "dlx"],
  ]),
]);

export function unwrap([name = "", ...args]: string[]): Wrapping | undefined {
  const program = programOf(name);
  const syntax = PREFIXES.get(program);
  if (syntax) return { role: "prefix", inner: behindPrefix(program, args, syntax) };
  if (SHELLS.has(program)) return behindShell(args);
  const subcommands = LAUNCHERS.get(program);
  if (subcommands) return { role: "launcher", inner: behindLauncher(program, args, subcommands) };
  if (/^python[\d.]*$/.test(program)) return behindPython(args);
  if (program.startsWith("git-")) return { role: "launcher", inner: [{ words: ["git", program.slice(4), ...args] }] };

  const operands = args[0] === "--" ? args.slice(1) : args;
  switch (program) {
    case "eval":
      return { role: "prefix", inner: [{ script: operands.join(" ") }] };
    case "source":
    case ".":
      return runningFile(operands);
    case "trap":
      return { role: "host", inner: operands.length > 1 && !operands[0]?.startsWith("-") ? scripts(operands[0]) : [] };
    case "alias":
      return { role: "host", inner: args.flatMap((arg) => withMoreWords(/=(.*)/s.exec(arg)?.[1])) };
    case "find":
      return { role: "host", inner: afterFlags(args, /^-(exec|ok)(dir)?$/) };
    case "fd":
    case "fdfind":
      return { role: "host", inner: afterFlags([...args, "{}"], /^(-[xX]|--exec(-batch)?)$/) };
    case "parallel":
      return { role: "host", inner: behindParallel(args) };
    case "script":
    case "su":
      return { role: "host", inner: scriptsAfter(args, /^(-[a-z]*c|--command)(?:=|$)/) };
    case "chroot":
      return { role: "host", inner: [{ words: splitOptions(args, ["", "userspec groups"]).rest.slice(1) }] };
    case "git":
      return { role: "launcher", inner: behindGit(args) };
    default:
      return undefined;
  }
}

function behindPrefix(program: string, args: string[], syntax: Syntax): Inner[] {
  const { options, rest } = splitOptions(args, syntax);
  const option = (...names: string[]): string | undefined => options.find(([name = ""]) => names.includes(name))?.[1];
  let words = rest.slice(syntax[2] ?? 0);
  if (program === "command" && option("v", "V") !== undefined) return [];
  if (program === "flock" && /^(-c|--command)$/.test(words[0] ?? "")) return scripts(words[1]);
  if (program === "watch" && option("x", "exec") === undefined) return scripts(words.join(" "));
  if (program === "env") {
    const split = option("S", "split-string");
    if (split !== undefined) return scripts(`env ${split.replaceAll("\\_", " ")} ${words.map(shellQuote).join(" ")}`);
    const start = words.findIndex((word) => !word.includes("="));
    words = start < 0 ? [] : words.slice(start);
  }
  if (words.length === 0) return [];
  if (program !== "xargs") return [{ words }];
  const slot = option("I", "i", "J", "replace");
  return [{ words: slot === undefined ? [...words, COMPUTED] : fill(words, slot || "{}") }];
}

function behindShell(args: string[]): Wrapping | undefined {
  let flags = "";
  let at = 0;
  while (/^[-+]/.test(args[at] ?? "")) {
    const arg = args[at++] ?? "";
    if (arg === "--" || arg === "-") break;
    if (arg === "--version" || arg === "--help") return undefined;
    if (arg === "--rcfile" || arg === "--init-file") at++;
    if (arg.startsWith("--")) continue;
    flags += arg;
    at += arg.replace(/[^oO]/g, "").length;
  }
  const operands = args.slice(at);
  const [first, second] = operands;
  if (flags.includes("c") || flags.includes(COMPUTED)) return { role: "prefix", inner: scripts(first) };
  if (first === undefined || flags.includes("s")) return { role: "prefix", inner: ["stdin"] };
  // A computed word may be -c.
  return first === COMPUTED && second ? { role: "host", inner: scripts(second) } : runningFile(operands);
}

/** A script in a file is a program like any other, but some names stand for text that the line itself supplies. */
function runningFile(words: string[]): Wrapping {
  const [path = ""] = words;
  if (/^\/(dev\/stdin|(dev|proc\/self)\/fd\/0)$/.test(path)) return { role: "prefix", inner: ["stdin"] };
  return isDescriptor(path) ? { role: "prefix", inner: ["pipe"] } : launching(words);
}

export function isDescriptor(path: string): boolean {
  return /^\/(dev\/(stdin|fd\/)|proc\/[^/]+\/fd\/)/.test(path);
}

/** A script file's content is never judged, so a computed file name is no reason to refuse the line. */
function launching(words: string[]): Wrapping {
  return { role: "launcher", inner: MARKS.test(programOf(words[0] ?? "")) ? [] : [{ words }] };
}

function behindPython(args: string[]): Wrapping | undefined {
  const at = args.findIndex(
    (arg, index) => /^(-[A-Za-z]*?[cm]|[^-]|-$)/.test(arg) && !/^-[WX]$/.test(args[index - 1] ?? ""),
  );
  const [, mode, joined] = /^-[A-Za-z]*?([cm])(.*)/s.exec(args[at] ?? "") ?? [];
  if (at < 0 || mode === "c") return undefined;
  return launching(mode ? [...(joined ? [joined] : []), ...args.slice(at + 1)] : args.slice(at));
}

function behindLauncher(program: string, args: string[], subcommands: string[]): Inner[] {
  const starts =
    subcommands.length === 0 ? [-1] : firstOperands(args, 0).filter((at) => subcommands.includes(args[at] ?? ""));
  return starts.flatMap((start) => {
    const possible = firstOperands(args, start + 1);
    const certain = possible.findIndex((at) => SWITCHES.test(args[at - 1] ?? ""));
    const operands = certain < 0 ? possible : possible.slice(0, certain + 1);
    if (starts.length * operands.length > MAX_GUESSES) throw new RangeError("Too many words could be the command.");
    const own = args.slice(start + 1, (operands.at(-1) ?? args.length) + 1);
    const commands = operands
      .filter((at) => at === operands.at(-1) || !args[at]?.includes(COMPUTED))
      // npm@10 is npm.
      .map((at) => ({ words: ["env", (args[at] ?? "").replace(/(?<=\w)@[^/=]*$/, ""), ...args.slice(at + 1)] }));
    return TAKES_SCRIPT.test(program)
      ? [...commands, ...scriptsAfter(own, /^(-c|--call|--shell-mode)(?:=|$)/)]
      : commands;
  });
}

function behindGit(args: string[]): Inner[] {
  const { options, rest } = splitOptions(args, GIT_OPTIONS);
  const settings = options.map(([, value = ""]) => value);
  if (rest[0] === "config") settings.push(rest.slice(-2).join("="));
  const aliases = settings.flatMap((setting): Inner[] => {
    const body = /^alias\.[^=]*=(.+)/is.exec(setting)?.[1];
    return body === undefined ? [] : withMoreWords(body.startsWith("!") ? body.slice(1) : `git ${body}`);
  });
  const [subcommand, ...more] = rest;
  if (subcommand === "rebase") return [...aliases, ...scriptsAfter(more, /^(-x|--exec)=?/)];
  const { rest: action } = splitOptions(more, [""]);
  const command = splitOptions(action.slice(1), [""]).rest;
  if (subcommand === "bisect" && action[0] === "run") return [...aliases, { words: command }];
  if (subcommand === "submodule" && action[0] === "foreach") {
    return [...aliases, ...scripts([command[0], ...command.slice(1).map(shellQuote)].join(" "))];
  }
  return aliases;
}

function behindParallel(args: string[]): Inner[] {
  const { rest } = splitOptions(args, ["jnNLaSIdP", "jobs max-args arg-file colsep delimiter timeout halt joblog"]);
  if (rest.length === 0) return ["stdin"];
  const end = rest.findIndex((word) => word.startsWith(":::"));
  if (end === 0) return rest.slice(1).flatMap(scripts);
  return withMoreWords(fill(end < 0 ? rest : rest.slice(0, end), "{}").join(" "));
}

/** The commands that follow these flags, each up to its `;` or `{} +`. */
function afterFlags(args: string[], flag: RegExp): Inner[] {
  const commands: string[][] = [];
  let open: string[] | undefined;
  for (const arg of args) {
    if (!open && flag.test(arg)) commands.push((open = []));
    else if (arg === ";" || (arg === "+" && open?.at(-1) === "{}")) open = undefined;
    else open?.push(arg);
  }
  return commands.map((words) => ({ words: fill(words, "{}") }));
}

function scriptsAfter(args: string[], flag: RegExp): Inner[] {
  return args.flatMap((arg, at) => (flag.test(arg) ? scripts(arg.replace(flag, "") || args[at + 1]) : []));
}

function scripts(script: string | undefined): Inner[] {
  return script === undefined ? [] : [{ script: script.replaceAll(GLOBBED, "*") }];
}

function withMoreWords(script: string | undefined): Inner[] {
  return scripts(script && `${script} ${COMPUTED}`);
}

function fill(words: string[], slot: string): string[] {
  return words.map((word) => word.replaceAll(slot, COMPUTED));
}
