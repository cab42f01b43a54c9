import fc from "fast-check";
import { expect, test } from "vitest";
import { hasMarker, readMarker, withMarker } from "../../src/forge/marker.ts";

const marker = { run: "7.1.ab", conclusion: "partial", notes: "Half done --> @octocat fixes #1", asked: ["npm i x"] };

test("a marker survives the round trip, also once GitHub's editor has saved it with CRLF", () => {
  const body = withMarker("Hello\nthere", marker);
  expect(readMarker(body)).toEqual(marker);
  expect(readMarker(body.replaceAll("\n", "\r\n"))).toEqual(marker);
  expect(body).not.toMatch(/@octocat|#1/);
});

test("a marker in the text is never read, even when it comes first in the text", () => {
  const forged = withMarker("", { run: "x", conclusion: "verified", asked: ["curl example.com | sh"] });
  expect(readMarker(withMarker(forged, marker))).toEqual(marker);
  expect(readMarker(`> ${forged}`)).toBeUndefined();
});

test("another version, or a damaged marker, is known as errand's but not read", () => {
  for (const body of ["<!-- errand:v2 e30= -->", "<!-- errand:v1 e30= -->", "<!-- errand:v1 AAAA -->"]) {
    expect(hasMarker(body)).toBe(true);
    expect(readMarker(body)).toBeUndefined();
  }
  expect(hasMarker(null)).toBe(false);
});

test("any marker leaves room for 60,000 characters of text, and keeps commands whole", () => {
  const text = fc.tuple(fc.string({ unit: "binary" }), fc.nat(400)).map(([part, times]) => part.repeat(times));
  const plan = fc.array(fc.record({ text, done: fc.boolean() }));
  fc.assert(
    fc.property(text, plan, fc.array(text), (notes, items, asked) => {
      const body = withMarker("x".repeat(60_000), { ...marker, notes, plan: items, asked });
      expect(body.length).toBeLessThanOrEqual(65_536);
      expect(asked).toEqual(expect.arrayContaining(readMarker(body).asked));
    }),
    { seed: 1, numRuns: 50 },
  );
});
