/** Git's arguments for listing each file that differs from HEAD, by its own name. */
export function statusArgs(ignoreSubmodules: "all" | "dirty"): string[] {
  return [
    "status",
    "--porcelain",
    "-z",
    "--untracked-files=all",
    "--no-renames",
    `--ignore-submodules=${ignoreSubmodules}`,
  ];
}
