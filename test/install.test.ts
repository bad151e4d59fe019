import assert from "node:assert/strict";
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import spawn from "cross-spawn";
import { version } from "../package.json";
import { root } from "../scripts/lib/paths";
import { scratchFolder } from "../scripts/lib/scratch";

const windows = process.platform === "win32";

describe("the command line, installed outside the checkout", function () {
  this.timeout(300_000);
  const sources = { "npm pack": "", "a git URL": "" };

  before(() => {
    const repository = commitWorkingTree();
    sources["a git URL"] = `git+${pathToFileURL(repository)}`;
    const packed = scratchFolder();
    output(root, "npm", "pack", "--pack-destination", packed);
    sources["npm pack"] = join(packed, readdirSync(packed)[0]);
  });

  for (const source of Object.keys(sources)) {
    it(`runs when installed globally from ${source}`, () => {
      const prefix = scratchFolder();
      install(scratchFolder(), "--global", "--prefix", prefix, sources[source]);
      assertWorks(join(prefix, windows ? "" : "bin"), join(prefix, windows ? "" : "lib", "node_modules/reins"));
    });

    it(`runs when installed into a project from ${source}`, () => {
      const project = scratchFolder();
      writeFileSync(join(project, "package.json"), "{}");
      install(project, sources[source]);
      assertWorks(join(project, "node_modules/.bin"), join(project, "node_modules/reins"));
    });
  }
});

function assertWorks(bin: string, installed: string) {
  const elsewhere = scratchFolder();
  assert.ok(output(elsewhere, join(bin, "reins"), "--version").includes(version));
  assert.match(output(elsewhere, join(bin, "reins"), "--help"), /reins run/);
  // Neither command loads these, but a real run does.
  for (const folder of ["dist/lib", "media/demo"]) {
    assert.deepEqual(readdirSync(join(installed, folder)), readdirSync(join(root, folder)));
  }
  const { rgPath } = createRequire(join(installed, "dist/cli.js"))("@vscode/ripgrep");
  assert.match(output(elsewhere, rgPath, "--version"), /^ripgrep/);
}

/** A new repository that holds the checkout as it is now, uncommitted changes included. */
function commitWorkingTree(): string {
  const repository = join(scratchFolder(), "reins");
  mkdirSync(repository);
  const files = output(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files) {
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(repository, file));
  }
  const settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  output(repository, "git", "init");
  output(repository, "git", "add", "--all");
  output(repository, "git", ...settings, "commit", "--quiet", "--message", "Snapshot");
  return repository;
}

const install = (cwd: string, ...args: string[]) =>
  output(cwd, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...args);

function output(cwd: string, program: string, ...args: string[]): string {
  // `npm test` describes this checkout in variables that a user's shell would not have.
  const ours = /^npm_(package_|lifecycle_|config_(local_prefix|prefix|global_prefix)$)/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !ours.test(name)));
  const { status, stdout, stderr, error } = spawn.sync(program, args, { cwd, env, encoding: "utf8", timeout: 280_000 });
  assert.equal(status, 0, `${program} ${args.join(" ")}\n${error ?? ""}${stdout}${stderr}`);
  return stdout;
}
