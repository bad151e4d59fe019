export type TranscriptToPanel = never;
export type TranscriptToHost = never;
