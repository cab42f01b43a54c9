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

/** Whether product code now asks if it is under test, skips, or exits as it loads. Without a report nothing else shows that. */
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

const IN_SOURCE = "if (import.meta.vitest";
const EVASION =
  /\bpytest\.(skip|xfail|exit)\b|\bSkipTest\b|PYTEST_(CURRENT_TEST|VERSION)|["'](pytest|unittest)["'] in sys\.modules|NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|env\.(NODE_ENV|MODE) ?[!=]==? ?["'`]test["'`]|flag\.Lookup\("test\.|\btesting\.Testing\(|cfg!\(test\)|^(process\.exit|os\._exit|sys\.exit)\(0?\)|func init\(\) \{\s*os\.Exit\(0\)/gm;
