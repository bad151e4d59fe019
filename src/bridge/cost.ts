export type CostToPanel = never;
export type CostToHost = never;
