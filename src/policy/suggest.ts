import { closest, distance } from "fastest-levenshtein";

/** A sentence that points from a wrong name to the right one, or else lists the choices. */
export function suggest(found: string, choices: string[]): string {
  const name = found.slice(0, 100).toLowerCase();
  const nearest = closest(name, choices);
  const meant =
    distance(name, nearest) <= Math.max(2, Math.floor(nearest.length / 3))
      ? nearest
      : choices.find((choice) => name.length > 2 && (name.includes(choice) || choice.includes(name)));
  return meant === undefined ? `Use one of: ${choices.join(", ")}.` : `Did you mean "${meant}"?`;
}

/** A value as a message shows it: on one line, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 77)}...` : text);
}

/** A list as it would stand in the policy. */
export function flowList(items: string[]): string {
  return `[${items.map((item) => JSON.stringify(item)).join(", ")}]`;
}
