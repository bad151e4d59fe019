export type ComposerToPanel =
  | { type: "composer/state"; running: boolean }
  /** Replaces what is typed. */
  | { type: "composer/text"; text: string }
  /** Puts text before what is typed. */
  | { type: "composer/restore"; text: string }
  | { type: "composer/focus" };

export type ComposerToHost =
  { type: "composer/typed"; text: string } | { type: "composer/send"; text: string } | { type: "composer/stop" };
