import type { Checkpoints } from "./changes/checkpoints";
import type { Buffers, Files, Problems } from "./changes/files";
import type { Shell } from "./commands/shell";
import type { Spending } from "./cost/budget";
import type { Extensions } from "./extending/extensions";
import type { Models } from "./model/model";
import type { User } from "./permissions/approval";
import type { Gate } from "./permissions/gate";
import type { Secrets } from "./permissions/secrets";
import type { Store } from "./session/store";
import type { Settings } from "./settings";
import type { Search } from "./tools/search";
import type { Tool } from "./tools/tool";
import type { Workspace } from "./workspace";

/** Everything the core needs from outside. The editor and the command line each build one. */
export interface Host {
  readonly workspace: Workspace;
  settings(): Settings;
  now(): number;
  readonly user: User;
  readonly store: Store;
  readonly models: Models;
  readonly spending: Spending;
  readonly files: Files;
  readonly search: Search;
  readonly shell: Shell;
  readonly checkpoints: Checkpoints;
  readonly gate: Gate;
  readonly secrets: Secrets;
  readonly extensions: Extensions;
  /** Only an editor has these. */
  readonly editor?: { buffers: Buffers; problems: Problems; tools: readonly Tool[] };
}
