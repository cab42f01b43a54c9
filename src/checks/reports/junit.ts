import { Parser } from "htmlparser2";
import type { RawTest, Session } from "./types.ts";

const MAX_DEPTH = 100;
const MAX_MESSAGE = 4000;

/** Some runners give the result as an attribute, with no element for it. */
function statusOf(attribute = ""): RawTest["status"] {
  if (/^(notrun|disabled|skipped)$/i.test(attribute)) return "skipped";
  return /^(fail|error)/i.test(attribute) ? "failed" : "passed";
}

/** Reads JUnit XML, which has no one schema: this takes what Maven, Gradle, PHPUnit and others agree on. */
export function readJunit(xml: string): Session[] {
  const session: Session = { runner: "JUnit XML", tests: [], complete: false };
  const open: { tag: string; name?: string }[] = [];
  let test: RawTest | undefined;
  let isReport: boolean | undefined;
  let isBroken = false;
  const explain = (text: string): void => {
    if (test && (test.message ??= "").length < MAX_MESSAGE) test.message += text.slice(0, MAX_MESSAGE);
  };

  const parser: Parser = new Parser(
    {
      onopentag(tag, attributes) {
        isReport ??= /^testsuites?$/.test(tag);
        isBroken ||= open.length > MAX_DEPTH;
        if (!isReport || isBroken) parser.pause();
        const { name = "", classname, file, status, message } = attributes;
        const isFailure = tag === "failure" || tag === "error";
        if (tag === "testcase") {
          const scope = classname || open.at(-1)?.name;
          const stem = scope?.replace(/\$.*/, "").replace(/[.\\]/g, "/");
          const guesses = file
            ? [file.replace(/^\.\//, "")]
            : ["java", "kt", "scala", "groovy"].map((ending) => `${stem}.${ending}`);
          test = { name, scope, guesses, status: statusOf(status) };
        } else if (isFailure) {
          // Outside a test case, it is the whole suite's.
          if (!test) session.tests.push((test = { name: "", scope: open.at(-1)?.name, status: "failed" }));
          test.status = "failed";
          if (message) explain(`${message}\n`);
        } else if (test?.status === "passed" && tag === "skipped") test.status = "skipped";
        else if (test && tag.startsWith("flaky")) test.retried = true;
        open.push({ tag, name });
      },
      ontext(text) {
        if (/^(failure|error)$/.test(open.at(-1)?.tag ?? "")) explain(text);
      },
      // The parser forgives a missing end tag, and is never told that the text has ended.
      onclosetag(tag, isImplied) {
        isBroken ||= isImplied && xml[parser.endIndex - 1] !== "/";
        open.pop();
        if (tag === "testcase" && test && !isBroken) session.tests.push(test);
        if (!open.some((outer) => outer.tag === "testcase")) test = undefined;
      },
    },
    { xmlMode: true },
  );
  parser.write(xml);
  session.complete = !isBroken && open.length === 0;
  return isReport && (session.tests.length > 0 || !session.complete) ? [session] : [];
}
