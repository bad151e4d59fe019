export type SetupToPanel = never;
export type SetupToHost = never;
