import { figure } from "../machine.ts";
import { AGENTS } from "./agents.ts";

const PANELS = [
  /^20-step repair.*JavaScript/,
  /^First request, tokens/,
  /^Install plus start/,
  /^Each step/,
  /^Peak memory at/,
  /^Download/,
];
const [WIDTH, HEIGHT, BAR] = [400, 165, 220];

/** One panel of bars a measure, as SVG that reads on a light or a dark page. */
export function chart(results) {
  const rows = PANELS.flatMap((pattern) => Object.entries(results).filter(([row]) => pattern.test(row)));
  const panels = rows.map(([row, values], index) => {
    const longest = Math.max(...Object.values(values));
    const bars = Object.entries(values)
      .toSorted(([, a], [, b]) => a - b)
      .map(([name, value], rank) => {
        const [y, width] = [28 + 20 * rank, Math.max(1, Math.round((BAR * value) / longest))];
        return (
          `<text x="88" y="${y + 12}" text-anchor="end">${AGENTS[name].title}</text>` +
          `<rect x="95" y="${y}" width="${width}" height="15" rx="2" fill="${name === "errand" ? "#2da44e" : "#8c959f"}"/>` +
          `<text x="${100 + width}" y="${y + 12}">${figure(value, value < 20 ? 1 : 0)}</text>`
        );
      });
    const place = `translate(${WIDTH * (index % 2)} ${HEIGHT * Math.floor(index / 2)})`;
    return `<g transform="${place}"><text x="8" y="16" font-weight="600">${row}</text>\n${bars.join("\n")}</g>`;
  });
  const size = `viewBox="0 0 ${2 * WIDTH} ${HEIGHT * Math.ceil(rows.length / 2)}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13" fill="#768390">\n${panels.join("\n")}\n</svg>\n`;
}
