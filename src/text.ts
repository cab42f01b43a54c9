/** Cuts the middle out of a long text, on character boundaries. `head` is the share kept from its beginning. */
export function clip(text: string, length: number, head = 0.5): string {
  if (text.length <= length) return text;
  const first = text.slice(0, Math.floor(length * head)).replace(/[\ud800-\udbff]$/, "");
  const last = text.slice(text.length - Math.floor(length * (1 - head))).replace(/^[\udc00-\udfff]/, "");
  return [first, `[${text.length - first.length - last.length} characters left out]`, last].filter(Boolean).join("\n");
}
