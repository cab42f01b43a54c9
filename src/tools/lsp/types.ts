import type { ToolContext } from "../tool.ts";

/** Makes a change to the file at this absolute path. Gives the errors that it brought in, as lines to append, or "". */
export type Diagnose = (path: string, change: () => Promise<void>, context: ToolContext) => Promise<string>;
