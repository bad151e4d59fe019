import { createHash } from "node:crypto";
import { readFile, rm, writeFile } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { build } from "esbuild";
import { thirdPartyNotices } from "./scripts/lib/notices.mjs";

const shared = { bundle: true, minify: true, logLevel: "warning", legalComments: "none", metafile: true };

const node = {
  ...shared,
  platform: "node",
  target: "node20",
  format: "cjs",
  mainFields: ["module", "main"],
  external: ["vscode", "@vscode/ripgrep"],
  supported: { "dynamic-import": false },
};

/** Packages loaded with `import()`, by the name of their own bundle in dist/lib. */
const lazyPackages = new Map();

// Even unused code costs parse time at every start, so such a package stays out of the main bundles.
const splitLazyPackages = {
  name: "split-lazy-packages",
  setup(plugin) {
    plugin.onResolve({ filter: /^[^./]/ }, ({ kind, path, importer }) => {
      const ours = kind === "dynamic-import" && !importer.includes("node_modules");
      if (!ours || isBuiltin(path) || node.external.includes(path)) return undefined;
      const name = path.replace(/^@/, "").replaceAll(/[/.]/g, "-");
      lazyPackages.set(name, path);
      return { path: `./lib/${name}.js`, external: true };
    });
  },
};

// Node takes milliseconds to load each of these, and the first request needs none of them.
const deferBuiltins = {
  name: "defer-builtins",
  setup(plugin) {
    plugin.onResolve({ filter: /^(node:)?(crypto|child_process|fs\/promises)$/ }, ({ path, namespace }) =>
      namespace === "deferred" ? undefined : { path: path.replace(/^(node:)?/, "node:"), namespace: "deferred" },
    );
    plugin.onLoad({ filter: /./, namespace: "deferred" }, async ({ path }) => ({
      contents: `let loaded;
        for (const name of ${JSON.stringify(Object.keys((await import(path)).default))})
          Object.defineProperty(exports, name, { enumerable: true, get: () => (loaded ??= require("${path}"))[name] });`,
    }));
  },
};

const ours = { ...node, outdir: "dist", plugins: [splitLazyPackages, deferBuiltins] };

await rm("dist", { recursive: true, force: true });
const bundles = await Promise.all([
  build({ ...ours, entryPoints: { extension: "src/extension.ts" } }),
  build({
    ...ours,
    entryPoints: { program: "src/cli/main.ts" },
    banner: { js: "(function (require, __dirname) {" },
    footer: { js: "})" },
  }),
  build({
    ...shared,
    entryPoints: { panel: "src/webview/main.tsx", report: "src/webview/cost/report.tsx" },
    outdir: "dist/webview",
    target: "chrome130",
    loader: { ".ttf": "file" },
  }),
]);
bundles.push(await build({ ...node, entryPoints: Object.fromEntries(lazyPackages), outdir: "dist/lib" }));
const programHash = createHash("sha256")
  .update(await readFile("dist/program.js"))
  .digest("hex");
const define = { PROGRAM_HASH: JSON.stringify(programHash.slice(0, 16)) };
await build({ ...node, entryPoints: { cli: "src/cli/start.ts" }, outdir: "dist", define });
await writeFile("dist/ThirdPartyNotices.txt", thirdPartyNotices(bundles.map((bundle) => bundle.metafile)));
