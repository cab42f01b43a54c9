import { execa } from "execa";
import { isRecord } from "../../json.ts";
import { type Table, table } from "../documents.ts";
import { isUnknown, partly } from "./expressions.ts";
import { listOf, withLowerKeys } from "./parse.ts";

/** GitHub's limit. */
const MAX_CELLS = 256;
/** Before `exclude`. */
const MAX_COMBINATIONS = 16 * MAX_CELLS;

/** The cells of an evaluated matrix. An axis that another job computes gets the version at hand, if it names a toolchain. */
export function cellsOf(matrix: unknown, versions: Record<string, string>): Table[] {
  if (isUnknown(matrix)) return [partly("matrix.")];
  const { include, exclude, ...axes } = withLowerKeys(table(matrix));
  const tooMany = new RangeError(`Its matrix has more than ${MAX_CELLS} jobs`);
  let cells: Table[] = [{}];
  for (const [key, values] of Object.entries(axes)) {
    const atHand = isUnknown(values) && versions[key.replace(/[-_]?versions?$/, "")];
    const list = atHand ? [atHand.split(".").slice(0, 2).join(".")] : listOf(values);
    if (cells.length * list.length > MAX_COMBINATIONS) throw tooMany;
    cells = cells.flatMap((cell) => list.map((value) => ({ ...cell, [key]: value })));
  }
  if (listOf(include).length + listOf(exclude).length > 2 * MAX_CELLS) throw tooMany;
  cells = cells.filter((cell) => !listOf(exclude).some((entry) => isRecord(entry) && contains(cell, entry)));
  if (cells.length > MAX_CELLS) throw tooMany;

  const hasAxes = Object.keys(axes).length > 0;
  const added: Table[] = [];
  for (const entry of listOf(include).filter(isRecord).map(withLowerKeys)) {
    const filter = Object.fromEntries(Object.entries(entry).filter(([key]) => key in axes));
    const extra = Object.fromEntries(Object.entries(entry).filter(([key]) => !(key in axes)));
    const extended = hasAxes ? cells.filter((cell) => contains(cell, filter)) : [];
    for (const cell of extended) Object.assign(cell, extra);
    if (extended.length === 0) added.push(entry);
  }
  if (!hasAxes) cells = added.length > 0 ? [] : [isUnknown(include) ? partly("matrix.") : {}];
  if (cells.length + added.length > MAX_CELLS) throw tooMany;
  return [...cells, ...added];
}

/** GitHub compares each leaf of `part` with its `==`, which ignores letter case and makes numbers of unlike types. */
function contains(whole: unknown, part: unknown): boolean {
  if (typeof part === "object" && part !== null) {
    const members = withLowerKeys<unknown>(typeof whole === "object" ? { ...whole } : {});
    return Object.entries(part).every(([key, value]) => contains(members[key.toLowerCase()] ?? null, value));
  }
  if (typeof whole === "string" && typeof part === "string") return whole.toLowerCase() === part.toLowerCase();
  return Number(whole) === Number(part);
}

export async function versionsAtHand(): Promise<Record<string, string>> {
  const ask = async (program: string, flag: string): Promise<string | undefined> => {
    // Away from the checkout, whose files would choose a version or have one downloaded.
    const { stdout } = await execa(program, [flag], {
      cwd: "/",
      env: { GOTOOLCHAIN: "local" },
      stdin: "ignore",
      timeout: 3000,
      reject: false,
    });
    return /\d+\.\d+/.exec(stdout ?? "")?.[0];
  };
  const [node = process.versions.node, python, go] = await Promise.all([
    ask("node", "--version"),
    ask("python3", "--version"),
    ask("go", "version"),
  ]);
  return { node, ...(python && { python }), ...(go && { go }) };
}

/** The versions that a cell's axes name, for jobs that choose an interpreter without a set-up action. */
export function versionsIn(cell: Table): Record<string, string> {
  return Object.fromEntries(
    Object.entries(cell).flatMap(([key, value]) => {
      const name = /^(py|python|node|go|ruby|rust|java|php|toolchain)([-_]?versions?)?$/i.exec(key)?.[1]?.toLowerCase();
      const python = /^py3\.?(\d+)/.exec(String(value))?.[1];
      if (python || String(value).startsWith("pypy")) return [["python", python ? `3.${python}` : String(value)]];
      return name ? [[name === "py" ? "python" : name, String(value)]] : [];
    }),
  );
}

/** How far the toolchains that a job asks for are from those at hand. Where none is at hand, the newest is nearest. */
export function distance(asked: Record<string, string>, versions: Record<string, string>): number {
  const numberOf = (version: string): number => {
    const [major = 0, minor = 0] = version.match(/\d+/g)?.map(Number) ?? [];
    return major < 10 ? major * 100 + minor : major * 100;
  };
  let sum = 0;
  for (const [name, version] of Object.entries(asked)) {
    if (/pypy|graal|jruby|truffle|nightly|beta|head|dev|canary|rc|tip|\dt$/i.test(version)) sum += 100_000;
    if (/\d/.test(version)) sum += Math.abs(numberOf(version) - numberOf(versions[name] ?? "99"));
  }
  return sum;
}

export function withoutVersions(text: string): string {
  return text
    .replace(/\b(py|pypy)-?(?=\d)/g, "")
    .replace(/\b\d+\.\d+\.\d+-[\w.-]+/g, "0")
    .replace(/\d+(\.[\dx]+)*(t\b|-dev\b)?|\b(nightly|beta|stable|latest|next|lts\S*)/g, "0");
}

/** The values that split one suite over several cells. They are numbers, but no versions. */
export function shardOf(cell: Table): string {
  return JSON.stringify(
    Object.entries(cell).filter(([key]) => /shard|chunk|part|split|group|index|slice|batch/i.test(key)),
  );
}
