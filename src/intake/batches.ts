const AT_ONCE = 10;

/** Maps a few at a time, because GitHub punishes bursts of requests. */
export async function inBatches<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (const batch of chunked(items, AT_ONCE)) results.push(...(await Promise.all(batch.map(work))));
  return results;
}

export function chunked<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
