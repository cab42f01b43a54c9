import { Parser } from "htmlparser2";
import type { RawTest, Session } from "./types.ts";

const MAX_DEPTH = 100;
const MAX_MESSAGE = 4000;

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
        if (tag === "testcase") {
          const scope = classname || open.at(-1)?.name;
          const stem = scope?.replace(/\$.*/, "").replace(/[.\\]/g, "/");
          const guesses = file ? [file] : ["java", "kt", "scala", "groovy"].map((ending) => `${stem}.${ending}`);
          test = {
            name,
            scope,
            guesses,
            status: /^(notrun|disabled|skipped)$/.test(status ?? "") ? "skipped" : "passed",
          };
        } else if (test && (tag === "failure" || tag === "error")) {
          test.status = "failed";
          if (message) explain(`${message}\n`);
        } else if (test?.status === "passed" && tag === "skipped") test.status = "skipped";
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
        if (tag === "testcase") test = undefined;
      },
    },
    { xmlMode: true },
  );
  parser.write(xml);
  session.complete = !isBroken && open.length === 0;
  return isReport && (session.tests.length > 0 || !session.complete) ? [session] : [];
}
