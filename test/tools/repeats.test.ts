import fc from "fast-check";
import { expect, test } from "vitest";
import { outputKindOf } from "../../src/tools/output-kind.ts";
import { createRepeats } from "../../src/tools/repeats.ts";
import { numbered, openToolbox } from "./support.ts";

const steps = (count, from = 0) => numbered(count, (line) => `step ${from + line} of the build went as expected`);

test("a log that is printed again keeps its changes, its errors and its end", () => {
  const { fold } = createRepeats();
  const log = (took) => `${steps(20)}took ${took} s\n${steps(20, 20)}TypeError: no total\n${steps(20, 40)}wrong`;
  expect(fold(log(1))).toBe(log(1));
  expect(fold(log(2))).toBe(
    [
      `${steps(1)}[18 lines, the same as before]\n${steps(1, 19)}took 2 s\n`,
      `${steps(1, 20)}[19 lines, the same as before]\nTypeError: no total\n`,
      `[18 lines, the same as before]\n${steps(2, 58)}wrong`,
    ].join(""),
  );
});

test("a reader who follows any earlier showing of a stretch's first line gets exactly what was printed", () => {
  const block = fc.constantFrom(
    steps(12),
    steps(8, 3),
    steps(9, 20),
    steps(1, 5),
    "Error: it broke again\n",
    "\n",
    "}\n",
  );
  const log = fc.array(block, { maxLength: 8 }).map((blocks) => `${blocks.join("")}done`);
  const NOTE = /^\[(\d+) lines, the same as before\]$/;
  let notes = 0;
  fc.assert(
    fc.property(fc.array(log, { maxLength: 6 }), (logs) => {
      const { fold } = createRepeats();
      const shown = [];
      for (const printed of logs) {
        const read = fold(printed)
          .split("\n")
          .flatMap((line) => {
            const count = Number(NOTE.exec(line)?.[1]);
            shown.push(count ? undefined : line);
            if (!count) return [line];
            notes++;
            const readings = shown
              .map((_, at) => (shown[at] === shown.at(-2) ? shown.slice(at + 1, at + 1 + count) : []))
              .filter((lines) => lines.length === count && !lines.includes(undefined));
            expect(new Set(readings.map(String)).size).toBe(1);
            return readings[0];
          });
        expect(read.join("\n")).toBe(printed);
        shown.push(undefined);
      }
    }),
    { seed: 3, numRuns: 150 },
  );
  expect(notes).toBeGreaterThan(100);
});

test("code stays whole however often it is read, and a log is whole again in a new context", async () => {
  const paths = numbered(100, (line) => `src/parts/file${line}.ts`);
  const { text, toolbox } = await openToolbox({ "build.sh": `cat <<E\n${steps(30)}E\n`, MANIFEST: paths });
  const run = (command) => text("bash", { command });
  expect(await run("sh build.sh")).toBe(steps(30).trimEnd());
  expect(await run("sh build.sh | tail -n 30")).toContain("[26 lines, the same as before]");
  expect(await run("sh build.sh > /dev/null; cat build.sh")).toContain(steps(30));
  expect(await run("cat MANIFEST")).toBe(paths.trimEnd());
  toolbox.forget();
  expect(await run("sh build.sh")).toBe(steps(30).trimEnd());
});

test.each([
  ["cd src && nl -ba a.py | sed -n 1,50p", "code"],
  ["git diff | head -n 100", "code"],
  ["cat < a.js", "code"],
  ["python fix.py && git diff", "mixed"],
  ["grep -A 20 total cart.js", "mixed"],
  ["grep -rn total", "mixed"],
  ["git grep total | head", "mixed"],
  ["tail server.log", "mixed"],
  ["git ls-files | head -n 100", "log"],
  ["npm test 2>&1 | grep -v ok | tail -n 40", "log"],
  ["sed -i s/a/b/ a.py && pytest", "log"],
  ["cat > try.py <<E\nprint(1)\nE\npython try.py", "log"],
])("%s prints %s", (line, kind) => expect(outputKindOf(line)).toBe(kind));
