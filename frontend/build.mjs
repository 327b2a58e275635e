// Bundles each file in src/entries into the Python package or, given `tests`, the unit tests.

import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const STATIC = "../workbench/static";
const common = { bundle: true, logLevel: "warning", target: "es2022" };

if (process.argv[2] === "tests") {
  rmSync("build", { recursive: true, force: true });
  await build({
    ...common,
    entryPoints: ["src/**/*.test.ts"],
    entryNames: "[name]",
    outdir: "build",
    platform: "node",
    format: "esm",
  });
} else {
  const browser = { ...common, minify: true, outdir: STATIC };
  const widgets = readdirSync("src/entries/widgets").map((name) => `src/entries/widgets/${name}`);
  await build({ ...browser, entryPoints: widgets, format: "esm" });
  await build({ ...browser, entryPoints: ["src/entries/page.tsx"], globalName: "page" });
  await build({
    ...browser,
    entryPoints: { "labextensions/prompt-workbench/static/entry": "src/entries/lab.ts" },
  });
  const loads = { load: "static/entry.js", extension: "./extension" };
  const extension = { name: "prompt-workbench", version: "1.0.0", jupyterlab: { _build: loads } };
  writeFileSync(`${STATIC}/labextensions/prompt-workbench/package.json`, JSON.stringify(extension));
}
