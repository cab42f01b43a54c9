// The main step nearly always finishes its own work, so nothing is loaded until it is known that it did not.
if (process.env.STATE_folder && !process.env.STATE_finished) {
  const { runPost } = await import("./post-step.ts");
  await runPost(process.env.STATE_folder);
}
