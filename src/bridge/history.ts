export type HistoryToPanel = never;
export type HistoryToHost = never;
