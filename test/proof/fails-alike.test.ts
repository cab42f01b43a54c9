import { expect, test } from "vitest";
import { failsAlike } from "../../src/proof/results.ts";

const MESSAGES = {
  "a.test.js": (value, at) => `Expected equal:\n\n${value} !== 2\n\n    at helper${at} (src/a.js:${at}:1)`,
  "test_a.py": (value, at) => `assert ${value} == 2\n\ndef f():\n    y${at} = 1\n\nlib/a.py:${at}: AssertionError`,
  "a_test.go": (value, at) => `panic: index ${value} at 0xc0${at}\n\ngoroutine ${at} [running]:\nhelper${at}()`,
  "tests/a.rs": (value, at) => `thread 'a' (${at}) panicked at src/old${at}.rs:${at}:5:\n  left: ${value}\n right: 2`,
};

test.each(Object.entries(MESSAGES))("in %s, a failure's message counts and its stack does not", (file, message) => {
  const failure = (value, at, id = "a") => ({ id, file, status: "failed", message: message(value, at) });
  expect(failsAlike(failure(1, 10), failure(1, 20))).toBe(true);
  expect(failsAlike(failure(1, 10), failure(3, 10))).toBe(false);
  expect(failsAlike(failure(1, 10), failure(1, 10, "b"))).toBe(false);
});
