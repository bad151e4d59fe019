import { join, resolve } from "node:path";

export const root = resolve(__dirname, "../..");

/** Ignored by git: downloaded programs, screenshots and the profile that `npm start` keeps. */
export const cache = join(root, ".cache");
