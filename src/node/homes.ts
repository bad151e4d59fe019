import { homedir } from "node:os";
import { join, resolve } from "node:path";

export function homes(): { userHome: string; dataHome: string } {
  return { userHome: homedir(), dataHome: resolve(process.env.REINS_HOME || join(homedir(), ".reins")) };
}
