import { describe, expect, test } from "vitest";
import { numbered, openToolbox } from "./support.ts";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

const marked = (count) => numbered(count).replace(/^const value(\d+0) /gm, "[line $1]\n$&");

describe("read_file", () => {
  test("gives a window of 400 lines and says how to go on", async () => {
    const { text, workspace } = await openToolbox({ "big.js": numbered(1000), "near.js": numbered(450) });
    expect(await text("read_file", { path: "big.js" })).toBe(
      `${marked(400)}[lines 1-400 of 1000; go on with offset 401]`,
    );
    expect(await text("read_file", { path: `${workspace.root}/big.js`, offset: 999 })).toBe(
      "const value999 = compute(999);\nconst value1000 = compute(1000);\n[lines 999-1000 of 1000]",
    );
    expect(await text("read_file", { path: "big.js", offset: -1 })).toContain("[lines 1000-1000 of 1000]");
    expect(await text("read_file", { path: "big.js", offset: 1001 })).toContain("the last line is 1000");
    expect(await text("read_file", { path: "near.js" })).toBe(marked(450).trimEnd());
  });

  test("answers usefully for what is not ordinary text", async () => {
    let vision = true;
    const files = {
      "src/a.js": "",
      "src/b/c.js": "",
      "data.bin": Buffer.from([1, 0, 2]),
      "dot.png": PNG,
      "min.js": "x".repeat(9000),
    };
    const { call, text } = await openToolbox(files, { vision: () => vision });
    const read = (path, more?) => text("read_file", { path, ...more });
    expect(await read("src")).toBe("a.js\nb/");
    expect(await read("src/a.js")).toBe("[empty file]");
    expect(await read("src/lib/a.js")).toBe("src/lib/a.js does not exist. src/ holds: a.js b/");
    expect(await read("data.bin")).toBe("[binary file, 3 bytes, starting 010002]");
    expect(await read("min.js")).toMatch(/^x{1400}\[… 7,200 characters …\]x{400}\n.*limit 1/);
    expect(await read("min.js", { limit: 1 })).toBe("x".repeat(9000));
    expect(await read("/dev/zero")).toContain("is a device");
    expect((await call("read_file", { path: "dot.png" })).images).toEqual([
      { mediaType: "image/png", base64: PNG.toString("base64") },
    ]);
    vision = false;
    expect(await call("read_file", { path: "dot.png" })).toEqual({
      text: "[image/png, 1x1, 70 bytes; this model cannot see images]",
      isError: false,
    });
  });

  test("keeps back an image of any kind that providers would refuse", async () => {
    const { call } = await openToolbox(
      {
        "tall.gif": Buffer.from("474946383961" + "0100" + "2923" + "000000", "hex"),
        "torn.jpg": Buffer.from("ffd8ffe0", "hex"),
      },
      { vision: () => true },
    );
    expect(await call("read_file", { path: "tall.gif" })).toEqual({
      text: "[image/gif, 1x9001, 13 bytes; too large to show, so scale it down first]",
      isError: false,
    });
    expect(await call("read_file", { path: "torn.jpg" })).toEqual({
      text: "[image/jpeg, 4 bytes; damaged, so it cannot be shown]",
      isError: false,
    });
  });

  test("gives only what changed since the last reading, however it changed", async () => {
    const { text } = await openToolbox({ "a.js": numbered(300, (line) => `statement ${line}`) });
    await text("read_file", { path: "a.js" });
    await text("bash", { command: "sed -i -e 's/ 100$/ changed/' -e '$d' a.js" });
    expect((await text("read_file", { path: "a.js" })).replaceAll("statement ", "")).toBe(
      "[as you last read it, except:]\n@@ line 98\n 98\n 99\n-100\n+changed\n 101\n 102\n@@ line 298\n 298\n 299\n-300",
    );
  });

  test("gives the text itself for unseen lines, when asked twice, and in a new context", async () => {
    const { text, toolbox } = await openToolbox({ "a.js": numbered(1000) });
    const read = (more?) => text("read_file", { path: "a.js", ...more });
    const whole = await read();
    expect(await read()).toMatch(/^\[unchanged since you read it/);
    expect(await read()).toBe(whole);
    expect(await read({ offset: 11 })).toContain(" const value410 = compute(410);\n");
    expect(await read({ offset: 411 })).toMatch(/^const value411 /);
    toolbox.forget();
    expect(await read()).toBe(whole);
  });
});

describe("writing", () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

  test.each([
    ["UTF-8 with a mark and CRLF", (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`)],
    ["Latin-1", (text) => Buffer.from(text, "latin1")],
    ["UTF-16 LE", utf16],
    ["UTF-16 BE", (text) => utf16(text).swap16()],
    ["UTF-8 with a stray byte", (text) => Buffer.concat([Buffer.from(text), Buffer.from([0x92])])],
  ])("edit_file keeps %s", async (_name, save) => {
    const { text, bytes } = await openToolbox({ "menu.txt": save("café\nthé\n") });
    expect(await text("read_file", { path: "menu.txt" })).toMatch(/^café\nthé(?:\n\ufffd)?$/);
    expect(await text("edit_file", { path: "menu.txt", old_str: "café\nthé", new_str: "café\ncrème\nthé" })).toBe(
      "Edited line 1.\n1:café\n2:crème\n3:thé",
    );
    expect(await bytes("menu.txt")).toEqual(save("café\ncrème\nthé\n"));
  });

  test("edit_file refuses a character that the encoding lacks, and keeps the mode and a link", async () => {
    const { text } = await openToolbox({ "old.txt": Buffer.from("é a", "latin1"), "run.sh": "echo one\n" });
    expect(await text("edit_file", { path: "old.txt", old_str: "a", new_str: "→" })).toContain('cannot hold "→"');
    await text("bash", { command: "chmod +x run.sh; ln -s run.sh link" });
    await text("edit_file", { path: "link", old_str: "one", new_str: "two" });
    expect(await text("bash", { command: "./run.sh; readlink link" })).toBe("two\nrun.sh");
  });

  test("write_file makes folders, and says when it overwrote or could not write", async () => {
    const { text, call, bytes } = await openToolbox();
    expect(await text("write_file", { path: "a/b/c.txt", content: "é\n" })).toBe("Created a/b/c.txt.");
    expect(await text("write_file", { path: "a/b/c.txt", content: "" })).toBe("Overwrote a/b/c.txt.");
    expect(await bytes("a/b/c.txt")).toHaveLength(0);
    await text("write_file", { path: "NEWS.md", content: "Old news.\n".repeat(40) });
    expect(await text("write_file", { path: "NEWS.md", content: "News.\n" })).toContain("had 40 lines and now has 1.");
    expect(await call("write_file", { path: "a", content: "" })).toEqual({ text: "a is a folder.", isError: true });
  });

  test("write_file keeps the line endings and the mark of the file that it replaces", async () => {
    const { text, bytes } = await openToolbox({ "a.cs": "\ufeffold\r\n" });
    expect(await text("write_file", { path: "a.cs", content: "one\ntwo\n" })).toContain("keeping its CRLF");
    expect(String(await bytes("a.cs"))).toBe("\ufeffone\r\ntwo\r\n");
  });

  test.each([
    ["UTF-16", Buffer.from("\ufeffold\r\n", "utf16le"), "é\n", Buffer.from("\ufeffé\r\n", "utf16le")],
    ["Latin-1", Buffer.from("café=1\n", "latin1"), "café=2\n", Buffer.from("café=2\n", "latin1")],
    ["Latin-1, for text that it cannot hold", Buffer.from("café\n", "latin1"), "café €\n", Buffer.from("café €\n")],
    ["UTF-8, however long", Buffer.from(`${"a".repeat(16_383)}é`), "é", Buffer.from("é")],
    ["binary", Buffer.from([0, 0xe9]), "é", Buffer.from("é")],
  ])("write_file keeps the encoding that it can of a file that is %s", async (_, old, content, written) => {
    const { text, bytes, workspace } = await openToolbox();
    await workspace.write("a.txt", old);
    await text("write_file", { path: "a.txt", content });
    expect(await bytes("a.txt")).toEqual(written);
  });

  test("a protected file is refused by any path that leads to it", async () => {
    const { text, call, bytes, events } = await openToolbox(
      { "db/1.sql": "old" },
      { policy: { files: { protect: ["db/**"] } } },
    );
    await text("bash", { command: "ln -s db alias; ln -s db/2.sql dangling" });
    for (const path of ["db/1.sql", "alias/1.sql", "alias/../db/1.sql", "dangling"]) {
      expect(await call("write_file", { path, content: "new" })).toMatchObject({ refused: true });
      expect(await call("edit_file", { path, old_str: "old", new_str: "new" })).toMatchObject({ refused: true });
    }
    expect(String(await bytes("db/1.sql"))).toBe("old");
    expect(events[2]).toMatchObject({ type: "refusal", refusal: { kind: "file", subject: "db/1.sql" } });
  });
});

test("line marks that the model copies never reach a file, and a long edit shows only its ends", async () => {
  const { text, bytes } = await openToolbox({ "a.js": numbered(30) });
  const old_str = "compute(9);\n[line 10]\nconst value10";
  await text("edit_file", { path: "a.js", old_str, new_str: old_str.replace("const", "let") });
  expect(String(await bytes("a.js"))).toBe(numbered(30).replace("const value10", "let value10"));
  expect(await text("write_file", { path: "a.js", content: marked(30) })).toContain("marks were left out");
  expect(String(await bytes("a.js"))).toBe(numbered(30));
  expect(
    await text("edit_file", { path: "a.js", old_str: "const value1 = compute(1);\n", new_str: numbered(50, String) }),
  ).toBe("Edited line 1.\n1:1\n2:2\n49:49\n50:50\n51:const value2 = compute(2);");
});

test("code and diffs that a command prints arrive whole, and logs are condensed", async () => {
  const code = numbered(750);
  const { text } = await openToolbox({ "a.js": code, "huge.js": numbered(3000), "run.log": code });
  expect(await text("bash", { command: "cd . && cat a.js" })).toBe(code.trimEnd());
  expect(await text("bash", { command: "cat -n a.js" })).toContain("\n375\tconst value375 = compute(375);\n");
  expect(await text("bash", { command: "cat huge.js" })).toMatch(/^(const .*\n){400,}\[the rest starts at line \d+\]/);
  for (const command of ["cat run.log", "node -p 'fs.readFileSync(`a.js`, `utf8`)'"])
    expect(await text("bash", { command })).toContain("similar lines");
  await text("write_file", { path: "a.js", content: "" });
  expect((await text("bash", { command: "git --no-pager diff" })).match(/^-const/gm)).toHaveLength(750);
});

test.each([
  [["registry.example.com", "pypi.example.com"], false],
  [["registry.example.com", "docs.example.com"], true],
])("with %j allowed, fetch_url is offered: %s", async (allow, isOffered) => {
  expect((await openToolbox({}, { policy: { network: { allow } } })).names.includes("fetch_url")).toBe(isOffered);
});
