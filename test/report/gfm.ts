import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { parseFragment } from "parse5";

/** Renders as GitHub does before it sanitises, with a parser that errand itself does not use. */
export function toHtml(markdown) {
  const options = { allowDangerousHtml: true, allowDangerousProtocol: true };
  return micromark(markdown, { ...options, extensions: [gfm()], htmlExtensions: [gfmHtml()] });
}

/** Every node of the rendered Markdown, each with its text and the names of the elements around it. */
export function nodesOf(markdown) {
  const walk = (node, within) => [
    { name: node.nodeName, within, text: textOf(node), attrs: node.attrs ?? [] },
    ...(node.childNodes ?? []).flatMap((child) => walk(child, [...within, node.nodeName])),
  ];
  return parseFragment(toHtml(markdown)).childNodes.flatMap((node) => walk(node, []));
}

/** What a reader sees. */
export function shown(markdown) {
  return textOf(parseFragment(toHtml(markdown))).replaceAll("\u200b", "");
}

function textOf(node) {
  return node.value ?? (node.childNodes ?? []).map(textOf).join("");
}
