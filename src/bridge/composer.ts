export type ComposerToPanel = never;
export type ComposerToHost = never;
