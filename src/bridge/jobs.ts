export type JobsToPanel = never;
export type JobsToHost = never;
