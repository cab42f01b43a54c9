/* Rust keeps tests in the files that they test, so these are moved between versions item by item. */

interface Item {
  /** The enclosing `mod` and `impl` headers. */
  scope: string;
  /** Such as `mod tests` or `fn adds`. */
  name: string;
  /** From the end of the item before, so that blank lines and comments go with it. */
  start: number;
  end: number;
  text: string;
  isTest: boolean;
  /** Attributes that decide whether it is compiled, and from where. */
  gates: string;
}

interface Outline {
  items: Item[];
  /** Where each scope's last item ends. */
  ends: Map<string, number>;
}

/** The text of a file's inline tests. Empty when it has none. */
export function inlineTests(source = ""): string {
  return outline(source)
    .items.filter((item) => item.isTest)
    .map((item) => item.text.trim())
    .join("\n");
}

export function hasRustTests(source = ""): boolean {
  return inlineTests(source) !== "" || doctests(source).length > 0;
}

/**
 * `host` with the tests of `donor` in place of its own. Dropping or gating `mod name;` drops that module's tests,
 * so the donor's declaration is also taken where `hasModule` says that the file is there.
 */
export function graftTests(host: string, donor = "", hasModule: (name: string) => boolean): string {
  const [mine, theirs] = [outline(host), outline(donor)];
  const declared = new Set(mine.items.map((item) => `${keyOf(item)} ${item.gates}`));
  const isLostModule = (item: Item): boolean =>
    item.name.startsWith("mod ") && !declared.has(`${keyOf(item)} ${item.gates}`) && hasModule(item.name.slice(4));
  const waiting = groupByKey(theirs.items.filter((item) => item.isTest || isLostModule(item)));

  const splices: { start: number; end: number; text: string }[] = [];
  const regated = new Set([...waiting].filter(([, items]) => items.some((item) => !item.isTest)).map(([key]) => key));
  for (const item of mine.items) {
    if (item.isTest || regated.has(keyOf(item)))
      splices.push({ ...item, text: waiting.get(keyOf(item))?.shift()?.text ?? "" });
  }
  for (const { scope, name, text } of [...waiting.values()].flat()) {
    const at = name.startsWith("#!") ? 0 : (mine.ends.get(scope) ?? host.length);
    splices.push({ start: at, end: at, text: /^\s/.test(text) ? text : `\n${text}\n` });
  }
  let [result, copied] = ["", 0];
  for (const { start, end, text } of splices.sort((a, b) => a.start - b.start)) {
    result += host.slice(copied, start) + text;
    copied = end;
  }
  result += host.slice(copied);

  // rustdoc runs an example wherever it stands.
  const kept = new Set(doctests(result));
  const lost = doctests(donor).filter((example) => !kept.has(example));
  return (
    result + lost.map((example, index) => `\n${example}\n#[cfg(doctest)]\nmod moved_example_${index} {}\n`).join("")
  );
}

function keyOf({ scope, name }: Item): string {
  return `${scope}/${name}`;
}

function groupByKey(items: Item[]): Map<string, Item[]> {
  const groups = new Map(items.map((item): [string, Item[]] => [keyOf(item), []]));
  for (const item of items) groups.get(keyOf(item))?.push(item);
  return groups;
}

function doctests(source: string): string[] {
  const docs = source.match(/(^[ \t]*\/\/[/!].*\r?\n)+/gm) ?? [];
  return docs
    .flatMap((doc) => doc.replace(/^[ \t]*\/\/[/!]/gm, "///").match(/^\/\/\/ *```.*\r?\n[^]*?^\/\/\/ *```/gm) ?? [])
    .filter((example) => /^\/\/\/ *```(rust|should_panic|no_run|compile_fail|edition\d+|[ ,])*\r?\n/.test(example));
}

const TEST_ATTRIBUTE =
  /#!?\[\s*(cfg\s*\((?![^\]]*not\s*\(\s*test\b)[^\]]*\btest\b|(\w+::)*(test|rstest|test_case|quickcheck|bench)\b)/;
/** A condition that holds in a build of the product too, such as `any(test, feature = "alloc")`. */
const SHARED_GATE = /\bany\s*\([^()]*\)/g;
const HELPER_FEATURE = /=\s*"[^"]*(test|mock)/;
/** Switching a whole file off, or redefining what an assertion means. */
const DISABLES_TESTS =
  /^(#!\[\s*(cfg\s*\(|no_main|test_runner)|macro_rules! (assert(_eq|_ne)?|panic)$|(proptest|quickcheck) ?!)/;

function outline(source: string): Outline {
  const code = withoutLiterals(source);
  const result: Outline = { items: [], ends: new Map() };
  const shared: Item[] = [];
  const visit = (from: number, to: number, scope: string): void => {
    let start = afterInnerDocs(source, code, from);
    for (let piece = nextItem(code, start, to); piece; piece = nextItem(code, start, to)) {
      const { headAt, bodyAt, end } = piece;
      const attributes = code.slice(start, headAt);
      const head = code
        .slice(headAt, bodyAt)
        .replace(/\s+/g, " ")
        .replace(/^pub(\([^)]*\))? ?/, "")
        .trim();
      const name = /^(?:\w+ )*?((?:fn|mod) \w+)/.exec(head)?.[1] ?? head;
      const gates = String(source.slice(start, headAt).match(/#\[\s*(cfg|path)[^\]]*\]/g)) + code[bodyAt];
      const required = HELPER_FEATURE.test(gates) ? attributes : attributes.replace(SHARED_GATE, "");
      const isTest = TEST_ATTRIBUTE.test(required) || DISABLES_TESTS.test(name);
      const opens = code[bodyAt] === "{" && /^(mod|(unsafe )?impl|trait)\b/.test(head);
      // An inline module that is not a test module is searched, unless a `cfg` could hide the tests inside it.
      if (opens && !isTest && !/\bnot\s*\(\s*test\b|any\s*\(\s*\)|cfg\s*\(\s*false/.test(attributes))
        visit(bodyAt + 1, end - 1, `${scope}/${name}`);
      else {
        const item = { scope, name, start, end, text: source.slice(start, end), isTest, gates };
        result.items.push(item);
        if (!isTest && TEST_ATTRIBUTE.test(attributes)) shared.push(item);
      }
      start = afterInnerDocs(source, code, end);
    }
    result.ends.set(scope, start);
  };
  visit(0, code.length, "");
  // Of two items with one name, tests see one and the product may see the other.
  const byKey = groupByKey(result.items);
  for (const item of shared) item.isTest = byKey.get(keyOf(item))?.length !== 1;
  return result;
}

/** `//!` describes what encloses it and compiles only at the top, so it never travels with the item below. */
function afterInnerDocs(source: string, code: string, from: number): number {
  let to = from;
  while (/\s/.test(code.charAt(to))) to++;
  const last = [...source.slice(from, to).matchAll(/\/\/.*|\/\*[^]*?\*\//g)].findLast(
    ([comment]) => comment[2] === "!",
  );
  return last ? from + last.index + last[0].length : from;
}

/** An item is attributes, a head, and then a semicolon or a block. An inner attribute stands alone. */
function nextItem(code: string, from: number, to: number): { headAt: number; bodyAt: number; end: number } | undefined {
  let at = from;
  for (;;) {
    while (at < to && /\s/.test(code.charAt(at))) at++;
    if (at >= to) return undefined;
    if (code[at] !== "#" || code.indexOf("[", at) < 0) break;
    const end = closing(code, code.indexOf("[", at));
    if (code[at + 1] === "!") return { headAt: at, bodyAt: end, end };
    at = end;
  }
  const endsAtSemicolon = /^(pub(\([^)]*\))?\s+)?(use|static|type|const(?!\s+(fn|unsafe|async|extern)\b))\b/.test(
    code.slice(at, at + 80),
  );
  for (let next = at; next < to;) {
    const character = code.charAt(next);
    if (character === ";") return { headAt: at, bodyAt: next, end: next + 1 };
    if (character === "{" && !endsAtSemicolon) return { headAt: at, bodyAt: next, end: closing(code, next) };
    next = "([{".includes(character) ? closing(code, next) : next + 1;
  }
  return undefined;
}

/** The position after the bracket that closes the one at `open`. */
function closing(code: string, open: number): number {
  let depth = 0;
  for (let at = open; at < code.length; at++) {
    if ("([{".includes(code.charAt(at))) depth++;
    else if (")]}".includes(code.charAt(at)) && --depth === 0) return at + 1;
  }
  return code.length;
}

/** Comments, strings and characters become spaces, so that positions stay and their brackets do not count. */
function withoutLiterals(source: string): string {
  const token = /\/\/.*|\/\*|\b[bc]?r(#*)"[^]*?"\1|"(?:[^"\\]|\\[^])*"|'(?:[^'\\\n]|\\(?:u\{\w+\}|x\w\w|.))'/gu;
  let [result, copied] = ["", 0];
  for (let match = token.exec(source); match; match = token.exec(source)) {
    if (match[0] === "/*") token.lastIndex = commentEnd(source, match.index);
    result += source.slice(copied, match.index) + " ".repeat(token.lastIndex - match.index);
    copied = token.lastIndex;
  }
  return result + source.slice(copied);
}

function commentEnd(source: string, start: number): number {
  const mark = /\/\*|\*\//g;
  mark.lastIndex = start;
  let depth = 0;
  for (let match = mark.exec(source); match; match = mark.exec(source)) {
    depth += match[0] === "/*" ? 1 : -1;
    if (depth === 0) return mark.lastIndex;
  }
  return source.length;
}
