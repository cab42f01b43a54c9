import fc from "fast-check";
import { expect, test } from "vitest";
import { MarkdownStream, split } from "../../../src/app/bot/blocks.ts";
import { SettledText } from "../../../src/run/mask.ts";
import { createRedactor } from "../../../src/secrets/redactor.ts";
import { GITHUB_TOKEN } from "../conversation/running.ts";

const SEEDED = { seed: 1, numRuns: 200 };
const cuts = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1 });

function* piecesOf(text, sizes) {
  for (let [at, index] = [0, 0]; at < text.length;) yield text.slice(at, (at += sizes[index++ % sizes.length]));
}

test("a secret is masked wherever the stream cuts it", () => {
  const key = [
    `-----BEGIN RSA ${"PRIVATE"} KEY-----`,
    "Ab1".repeat(21),
    "Cd2".repeat(21),
    "-----END RSA PRIVATE KEY-----",
  ];
  const text = `Use ${GITHUB_TOKEN}, 鍵${GITHUB_TOKEN}です 🎉 or\n${key.join("\n")}\nnow.`;
  const redactor = createRedactor([]);
  const property = fc.property(cuts, (sizes) => {
    const settled = new SettledText(redactor);
    const shown = [...Array.from(piecesOf(text, sizes), (piece) => settled.add(piece)), settled.finish()];
    expect(shown.join("")).toBe(redactor.redact(text));
    expect(shown.every((piece) => piece.isWellFormed())).toBe(true);
  });
  fc.assert(property, SEEDED);
  expect(redactor.redact(text)).not.toMatch(/ghp_|Ab1/);
});

test("the tail of a token goes when the run has masked its head", () => {
  const redactor = createRedactor([]);
  const settled = new SettledText(redactor);
  const shown = [`Use ${GITHUB_TOKEN}`, "TailOfIt now."].map((delta) => settled.add(redactor.redact(delta)));
  expect(shown.join("") + settled.finish()).toBe("Use [redacted] now.");
});

test("a code block comes out whole, whenever the gathered text is taken", () => {
  const text = "Some words, with ```no fence``` in them.\n````md\n```js\n\n  x\n```\n````\nMore\n~~~\nnever closed";
  const property = fc.property(cuts, (sizes) => {
    const stream = new MarkdownStream();
    const early = [...piecesOf(text, sizes)].flatMap((piece) => (stream.add(piece), stream.take({ all: false })));
    const blocks = [...early, ...stream.take({ all: true })];
    const of = (kind) => blocks.filter((block) => block.kind === kind).map((block) => block.text);
    expect(of("code")).toEqual(["```js\n\n  x\n```", "never closed"]);
    expect(of("prose").join("").replace(/\s/g, "")).toBe("Somewords,with```nofence```inthem.More");
  });
  fc.assert(property, SEEDED);
});

test("split messages fit with their fences, lose nothing and break no character", () => {
  const characters = ["a", "e\u0301", "👩‍👩‍👧", "🇳🇿", "語"];
  const text = fc.string({ unit: fc.constantFrom(...characters, " ", "\n"), maxLength: 200, size: "max" });
  const block = fc.record({ kind: fc.constantFrom("prose", "code"), text, language: fc.constant("js") });
  const whole = new RegExp(`^(${characters.join("|")}|\\s)+$`, "u");
  const inked = (blocks) => blocks.map((one) => one.text.replace(/\s/g, "")).join("");
  const property = fc.property(fc.array(block), fc.integer({ min: 30, max: 300 }), (blocks, limit) => {
    const messages = split(blocks, limit);
    for (const message of messages) {
      const sent = message.map((one) => (one.kind === "code" ? `\`\`\`js\n${one.text}\n\`\`\`` : one.text)).join("\n");
      expect(sent.length).toBeLessThanOrEqual(limit);
    }
    expect(messages.flat().every((one) => whole.test(one.text))).toBe(true);
    expect(inked(messages.flat())).toBe(inked(blocks));
  });
  fc.assert(property, SEEDED);
});

test("a code block that fits in a message moves to the next one instead of being cut", () => {
  const blocks = [
    { kind: "prose", text: "a".repeat(30) },
    { kind: "code", text: "b\n".repeat(15) },
  ];
  expect(split(blocks, 50)).toEqual(blocks.map((block) => [block]));
});
