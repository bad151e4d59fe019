import { type Dirent, readdirSync, statSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { isProtectedFile, isSecretFile } from "../../core/permissions/sensitive";
import type { Workspace } from "../../core/workspace";

export interface Findings {
  secret: string[];
  protected: string[];
}

interface Listing extends Findings {
  changedAt: number;
  files: string[];
  folders: string[];
}

/** Installed packages: large, and what looks like a key in them is a fixture or a list of certificates. */
const NOT_ENTERED = /^(\.git|node_modules|site-packages)$/;
/** How far to look for secrets around the workspace, where a disk cannot be searched whole. */
const AROUND = { depth: 3, folders: 1500 };
const SLICE_MS = 10;

/** Finds the secret and protected paths, ignored ones too. A folder is read again only when it has changed. */
export class Survey {
  private readonly listings = new Map<string, Listing>();

  constructor(private readonly workspace: Workspace) {}

  async inside(isHidden: (path: string) => boolean = () => false): Promise<Findings> {
    const found: Findings = { secret: [], protected: [] };
    for (const root of this.workspace.roots) {
      await this.walk([root], root, (folder, listing) => {
        found.secret.push(...listing.secret);
        for (const name of listing.files) if (isHidden(`${folder}/${name}`)) found.secret.push(`${folder}/${name}`);
        found.protected.push(...listing.protected);
        return listing.folders;
      });
    }
    return found;
  }

  /** Secrets in the home folder and beside the workspace, such as another project's. */
  async around(): Promise<string[]> {
    const { userHome, roots } = this.workspace;
    const starts = [userHome, ...roots.map(dirname).filter((folder) => folder !== "/" && folder !== "/tmp")];
    const depths = new Map(starts.map((folder) => [folder, 0]));
    const found: string[] = [];
    await this.walk([...depths.keys()], undefined, (folder, listing) => {
      found.push(...listing.secret);
      const depth = depths.get(folder) ?? 0;
      // A program's own folder, such as ~/.docker, keeps its credentials at the top, and caches below.
      const isLast = depth === AROUND.depth || (depth > 0 && basename(folder).startsWith("."));
      // On macOS, looking into Documents or Desktop makes the system ask the user.
      const mayPrompt = process.platform === "darwin" && folder === userHome;
      const next = listing.folders
        .filter((path) => !isLast && !depths.has(path) && !roots.includes(path))
        .filter((path) => !mayPrompt || basename(path).startsWith("."))
        .slice(0, Math.max(0, AROUND.folders - depths.size));
      for (const path of next) depths.set(path, depth + 1);
      return next;
    });
    return found;
  }

  /** Breadth first. `visit` returns the folders to go on with. */
  private async walk(queue: string[], root: string | undefined, visit: (folder: string, listing: Listing) => string[]) {
    let pauseAt = performance.now() + SLICE_MS;
    for (const folder of queue) {
      const listing = this.list(folder, root);
      if (listing) for (const next of visit(folder, listing)) queue.push(next);
      if (performance.now() < pauseAt) continue;
      await nextTurn();
      pauseAt = performance.now() + SLICE_MS;
    }
  }

  private list(folder: string, root: string | undefined): Listing | undefined {
    const key = `${root}\0${folder}`;
    let changedAt: number;
    let entries: Dirent[];
    try {
      changedAt = statSync(folder).ctimeMs;
      const known = this.listings.get(key);
      if (known?.changedAt === changedAt) return known;
      entries = readdirSync(folder, { withFileTypes: true });
    } catch {
      // It has gone, or is closed to us and so to the command.
      return undefined;
    }
    const listing: Listing = { changedAt, files: [], folders: [], secret: [], protected: [] };
    const steps = root ? relative(root, folder) : folder;
    const guards = root !== undefined && !isProtectedFile(steps);
    // No name is judged by more than the two folders above it.
    const context = steps.split("/").slice(-2).join("/");
    for (const entry of entries) {
      const [path, name] = [`${folder}/${entry.name}`, `${context}/${entry.name}`];
      if (guards && isProtectedFile(name)) listing.protected.push(path);
      // A folder called .env is a Python environment, but .ssh is secret with all that it holds.
      if (isSecretFile(entry.isDirectory() ? `${name}/_` : name)) listing.secret.push(path);
      else if (!entry.isDirectory()) listing.files.push(entry.name);
      else if (!NOT_ENTERED.test(entry.name)) listing.folders.push(path);
    }
    // A change within the same tick of the disk's clock would go unnoticed.
    if (Date.now() - changedAt > 2000) this.listings.set(key, listing);
    return listing;
  }
}
