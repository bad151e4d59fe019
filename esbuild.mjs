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

// Otherwise each file that imports one of these asks Node for it again, and may copy hundreds of its properties.
const shareNamespaces = {
  name: "share-namespaces",
  setup(plugin) {
    plugin.onResolve({ filter: /^(vscode|node:fs|node:path)$/ }, ({ path, namespace, importer }) =>
      namespace === "shared" || importer.includes("node_modules") ? undefined : { path, namespace: "shared" },
    );
    plugin.onLoad({ filter: /./, namespace: "shared" }, ({ path }) => ({ contents: `export * from "${path}";` }));
  },
};

await rm("dist", { recursive: true, force: true });
const bundles = await Promise.all([
  build({
    ...node,
    entryPoints: { "extension-program": "src/extension.ts", "cli-program": "src/cli/main.ts" },
    outdir: "dist",
    plugins: [splitLazyPackages, deferBuiltins, shareNamespaces],
    // src/node/code-cache.ts runs these.
    banner: { js: "(function (require, module, __dirname) {" },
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

const hash = createHash("sha256");
for (const program of Object.keys(bundles[0].metafile.outputs).sort()) {
  const source = toAscii(await readFile(program, "utf8"));
  await writeFile(program, source);
  hash.update(source);
}
await build({
  ...node,
  entryPoints: { extension: "src/vscode/start.ts", cli: "src/cli/start.ts" },
  outdir: "dist",
  define: { BUILD_HASH: JSON.stringify(hash.digest("hex")) },
});
await writeFile("dist/ThirdPartyNotices.txt", thirdPartyNotices(bundles.map((bundle) => bundle.metafile)));

/** ASCII is read without decoding, and V8 holds it in half the memory. esbuild escapes all but patterns. */
function toAscii(source) {
  const raw = source.match(/String\.raw`[^`]*`/g)?.find((template) => /\P{ASCII}/u.test(template));
  if (raw) throw new Error(`An escape would change ${raw}. Keep String.raw to ASCII.`);
  return source.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
