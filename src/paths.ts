/** The folders that forges read workflows from. Of those that a repository has, its forge reads the first. */
export const FORGE_FOLDERS = [".forgejo", ".gitea", ".github"];

export function isWorkflowFile(path: string): boolean {
  const folder = /^([^/]+)\/workflows\/[^/]+\.ya?ml$/i.exec(path)?.[1];
  return folder !== undefined && FORGE_FOLDERS.includes(folder.toLowerCase());
}

/** Whether `path` is `folder` or lies beneath it. Both are absolute, or both relative to the same place. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** `a/b/c` gives `a` and `a/b`. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/(?<=.)\/(?=.)/gs)].map(({ index }) => path.slice(0, index));
}
