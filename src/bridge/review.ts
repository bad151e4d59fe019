export type ReviewToPanel = never;
export type ReviewToHost = never;
