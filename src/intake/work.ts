import type { Task } from "../run/types.ts";
import type { Assignment, Intake } from "../forge/types.ts";
import type { Landing } from "./landing.ts";
import type { Pull } from "./payload.ts";
import type { People } from "./people.ts";
import type { Survey } from "./survey.ts";

/** All that is known once the request is authorised. */
export interface Scene extends Intake {
  survey: Survey;
  people: People;
}

/** What each kind of request comes to. */
export interface Work extends Partial<
  Pick<Assignment, "closes" | "job" | "declined" | "fixing" | "allowed" | "taken" | "notices">
> {
  task: Task;
  landing: Landing;
  open?: Pull;
}
