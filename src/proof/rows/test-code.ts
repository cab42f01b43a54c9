import { posix } from "node:path";

/* What a file's text, rather than its path, says about its part in the checks. */

export const CODE = /\.([cm]?[jt]sx?|py|go|rs|rb|c|cc|cpp|cxx)$/;
const C_CODE = /\.(c|cc|cpp|cxx)$/;

/** Runners can be set to look anywhere, so a file of tests may have any name. */
export function definesTests(path: string, text: string): boolean {
  if (text.includes(IN_SOURCE)) return false;
  if (C_CODE.test(path)) {
    const isNamedSo = /^(check([_-].*)?|test.*|.*tests?)\.\w+$/i.test(posix.basename(path));
    return /^(TEST(_[FP]|_CASE)?|START_TEST) ?\(/m.test(text) || (isNamedSo && /\bmain ?\(/.test(text));
  }
  return (
    /^(describe|it|test)(\.\w+)?\(\s*["'`]|^class \w+\([\w.]*TestCase\)/m.test(text) ||
    (/^def test_\w+\(/m.test(text) && /^ +assert /m.test(text))
  );
}

/** Whether product code has learnt to ask if it is under test, to skip a test, or to end the process as it loads. */
export function evadesTests(base = "", change = ""): boolean {
  return (change.match(EVASION)?.length ?? 0) > (base.match(EVASION)?.length ?? 0);
}

/** Vitest's in-source tests stand at the end of their file. */
export function restoreInSourceTests(base = "", change: string): string {
  const [before, after] = [base, change].map((text) => text.indexOf(IN_SOURCE));
  if (before === undefined || before < 0) return change;
  return (after === -1 ? change : change.slice(0, after)) + base.slice(before);
}

/** pytest runs a module's `__test__` strings as doctests, so the base's examples need not go back where they were. */
export function restoreDoctests(base = "", change: string): string {
  const docstrings = base.match(/\b[rRuU]?("""|''')[^]*?\1|("""|''')[^]*?\2/g) ?? [];
  const lost = docstrings.filter((text) => text.includes(">>>") && !change.includes(text));
  if (lost.length === 0) return change;
  return `${change}\n\n__test__ = {\n${lost.map((text, index) => `    "base_${index}": ${text},\n`).join("")}}\n`;
}

/** Whether a new test can switch off, end or rig the tests that share its process. */
export function reachesOtherTests(path: string, text: string): boolean {
  const pattern = REACH[posix.extname(path).replace(/^\.[cm]?[jt]sx?$/, ".js")];
  return pattern ? pattern.test(text) : true;
}

/** The tests that a text defines, named as runners print them. A body runs up to the next test. */
export function testsIn(text = ""): { title: string; body: string }[] {
  const definitions =
    /\b(?:it|test)(?:\.\w+)?\(\s*(["'`])([^%$\\\n]+?)\1|\b(?:def|func) ([tT]est\w+)|#\[(?:\w+::)*test\b[^\]]*\]\s*(?:(?:#\[[^\]]*\]|\/\/[^\n]*\n)\s*)*(?:pub |async )*fn (\w+)/g;
  const matches = [...text.matchAll(definitions)];
  return matches.map((match, at) => ({
    title: match.slice(2).join(""),
    body: text.slice(match.index, matches[at + 1]?.index).replace(/[\s)};]|\b(def|async)\b/g, ""),
  }));
}

const IN_SOURCE = "if (import.meta.vitest";
const EVASION =
  /\bpytest\.(skip|xfail|exit)\b|\bSkipTest\b|PYTEST_(CURRENT_TEST|VERSION)|["'](pytest|unittest)["'] in sys\.modules|NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|env\.(NODE_ENV|MODE) ?[!=]==? ?["'`]test["'`]|flag\.Lookup\("test\.|\btesting\.Testing\(|cfg!\(test\)|^(process\.exit|os\._exit|sys\.exit)\(0?\)|func init\(\) \{\s*os\.Exit\(0\)/gm;

/** A match costs one more run of the checks and nothing else, so these lean towards matching. */
const REACH: Record<string, RegExp> = {
  ".js":
    /\bonly\b|\b(fit|fdescribe|process|globalThis|global|prototype|eval|Function|defineProperty|Reflect|Object\.assign|fs|child_process|mocha|jasmine|sinon|mock|before|beforeEach|beforeAll|after|afterEach)\b|[\w)\]](\.\w+|\[[^\]\n]{0,200}\])\s*=(?![=>])/,
  ".py":
    /exit\b|\b(sys|os|subprocess|shutil|builtins|_pytest|pytest_\w+|setattr|delattr|exec|eval|open|vars|globals|patch|request|write_text|unlink|__\w+__|load_tests)\b|(?<!\bself)\.\w+\s*[-+|]?=(?!=)|\]\s*=(?!=)|^(?!def |class |async |import |from |assert )\w[\w.]*\(/m,
  ".go":
    /\bfunc (TestMain|init)\b|"(os|os\/exec|flag|syscall|unsafe)"|^var\b|^[ \t]*[\w.[\]"]+ = |\/\/go:|^func [^TBEF]/m,
  ".rs": /\b(process|exit|unsafe|extern|fs|env|no_main|macro_export)\b/,
  ".java": /\b(System|Runtime|static\s*\{|reflect|Files)\b/,
};
