import { join } from "node:path";
import type { Repository } from "../../git/types.ts";
import { hiddenBy } from "../../policy/paths.ts";
import type { WorkspaceSettings } from "../types.ts";
import { CensoredHistory } from "./history.ts";
import { type Survey, surveyCheckout } from "./survey.ts";

/** What all the workspaces of a run are made from. */
export interface Source {
  repo: Repository;
  survey: Survey;
  workingDirectory: string;
  /** Present when the policy hides files. Commands then get this history instead of the real one. */
  hiding?: { isHidden(path: string): boolean; history: CensoredHistory };
}

export async function readSource(repo: Repository, settings: WorkspaceSettings, folder: string): Promise<Source> {
  const survey = await surveyCheckout(repo, settings, folder);
  const source = { repo, survey, workingDirectory: settings.workingDirectory };
  if (settings.hide.length === 0) return source;
  const isHidden = hiddenBy(settings.hide);
  return { ...source, hiding: { isHidden, history: new CensoredHistory(repo, join(folder, "history"), isHidden) } };
}
