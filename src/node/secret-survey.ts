import { type Dirent, readdirSync, statSync } from "node:fs";
import { sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { isSecretFile } from "../core/permissions/sensitive";

export interface Findings {
  files: string[];
  links: string[];
}

interface Listing extends Findings {
  mtimeMs: number;
  folders: string[];
}

/** What these hold is not the user's own, and can be most of a workspace. */
const SKIPPED = new Set([".git", ".hg", ".svn", "node_modules", "site-packages", "__pycache__"]);
const MAX_FOLDERS = 100_000;
const SLICE_MS = 8;
/** A folder changed this recently may change again within the same tick of the file system's clock. */
const SETTLE_MS = 2000;

/** Finds secret files, ignored ones too. After the first time, it lists only the folders that have changed. */
export class SecretSurvey {
  private listings = new Map<string, Listing>();

  async run(roots: readonly string[]): Promise<Findings> {
    const found: Findings = { files: [], links: [] };
    const listings = new Map<string, Listing>();
    const queue = [...roots];
    let sliceEnd = performance.now() + SLICE_MS;
    // Breadth first, so that the limit only ever costs the deepest folders.
    for (const folder of queue) {
      if (listings.size >= MAX_FOLDERS) break;
      // Calls that block are several times quicker than promises here, so they run in short slices.
      if (performance.now() > sliceEnd) {
        await setImmediate();
        sliceEnd = performance.now() + SLICE_MS;
      }
      const listing = this.list(folder);
      if (!listing) continue;
      listings.set(folder, listing);
      for (const path of listing.folders) queue.push(path);
      for (const path of listing.files) found.files.push(path);
      for (const path of listing.links) found.links.push(path);
    }
    this.listings = listings;
    return found;
  }

  private list(folder: string): Listing | undefined {
    try {
      const { mtimeMs } = statSync(folder);
      const known = this.listings.get(folder);
      if (known?.mtimeMs === mtimeMs) return known;
      const settled = Date.now() - mtimeMs > SETTLE_MS;
      return listingOf(folder, readdirSync(folder, { withFileTypes: true }), settled ? mtimeMs : Number.NaN);
    } catch {
      // Gone, or closed to this user and so to the agent too.
      return undefined;
    }
  }
}

function listingOf(folder: string, entries: Dirent[], mtimeMs: number): Listing {
  const listing: Listing = { mtimeMs, folders: [], files: [], links: [] };
  // Two names are enough to tell, and quicker to test than the whole path.
  const parent = folder.slice(folder.lastIndexOf(sep) + 1);
  const start = parent.startsWith(".") ? `${parent}/` : "";
  for (const entry of entries) {
    const path = folder + sep + entry.name;
    if (entry.isSymbolicLink()) listing.links.push(path);
    if (entry.isDirectory()) {
      if (!SKIPPED.has(entry.name)) listing.folders.push(path);
    } else if (isSecretFile(start + entry.name)) listing.files.push(path);
  }
  // The order in which values are found numbers the masks that share a name.
  listing.folders.sort();
  listing.files.sort();
  return listing;
}
