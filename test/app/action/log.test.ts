import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { createLog } from "../../../src/app/action/log.ts";
import { createRedactor } from "../../../src/secrets/redactor.ts";
import { commandsIn } from "../../support/runner.ts";

const SECRET = ["a", "held", "secret", "4c1d9e"].join("-");

function written(use) {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  use(createLog(createRedactor([SECRET])));
  const text = write.mock.calls.map(([chunk]) => chunk).join("");
  write.mockRestore();
  return text;
}

test("no text becomes a command, and none keeps errand's own commands from being obeyed", () => {
  const parts = [
    "::",
    ":",
    "#",
    "##[",
    "]",
    "error",
    "stop-commands",
    " ",
    "\t",
    "\n",
    "\r",
    "\u00a0",
    "\u2028",
    "\x1b[0m",
    "%0A",
  ];
  const texts = fc.array(fc.constantFrom(...parts), { maxLength: 20, size: "max" }).map((chosen) => chosen.join(""));
  fc.assert(
    fc.property(texts, (text) => {
      const log = written((log) => [log.group, log.line, log.warning, log.error].forEach((say) => say(text)));
      expect(commandsIn(log).map(({ name }) => name)).toEqual(["group", "warning", "endgroup", "error"]);
      const exact = commandsIn(written((log) => log.verbatim("Title", text))).map(({ name }) => name);
      expect([[], ["group", "endgroup"]]).toContainEqual(exact);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("ordinary text is written as it is", () => {
  expect(written((log) => log.line("std::vector<int> a;\n## Heading"))).toBe("std::vector<int> a;\n## Heading\n");
});

test("a secret that a colour code splits is masked", () => {
  expect(written((log) => log.line(`${SECRET.slice(0, 5)}\x1b[1m${SECRET.slice(5)}`))).toBe("[redacted]\n");
});

test("an address with a port can be copied from the log", () => {
  const write = vi.spyOn(process.stdout, "write").mockImplementation(() => true);
  createLog(createRedactor([])).line("http://git.example.com:3000/pulls/2 a.c:12");
  const [[line]] = write.mock.calls;
  write.mockRestore();
  expect(line).toBe("http://git.example.com:3000/pulls/2 a.c\u2060:12\n");
});
