// Run by course/site/editor/runtime.py, in a copy of this folder after `npm ci`.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";
import { loadPyodide } from "pyodide";

await build({
  entryPoints: ["editor.js", "worker.js"],
  outdir: "bundled",
  bundle: true,
  minify: true,
  format: "esm",
  external: ["node:*", "ws"], // Pyodide asks for these only under Node
  logLevel: "error",
});

// Bytecode is for one version of Python, so Pyodide itself has to compile it.
const python = await loadPyodide({ stdLibURL: resolve("library.zip") });
python.runPython(readFileSync("precompile.py", "utf-8"));
writeFileSync("bundled/library.zip", python.FS.readFile("/tmp/library.zip"));
