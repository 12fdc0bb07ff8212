// node bundle.js BINDINGS VERSION OUT: lays the package out in OUT/package, and writes OUT/verify.html.

import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

const [bindings, version, out] = process.argv.slice(2);
const folder = path.join(out, "package");

// Compressed before it becomes base64, which would otherwise compress a third worse.
const gzipped = path.resolve(bindings, "module.gz");
writeFileSync(gzipped, gzipSync(readFileSync(path.join(bindings, "bindings_bg.wasm")), { level: 9 }));

const manifest = { ...JSON.parse(read("package.json")), version, private: undefined, devDependencies: undefined };
mkdirSync(folder, { recursive: true });
writeFileSync(path.join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
writeFileSync(path.join(folder, "index.js"), bundle("index.js"));
copyFileSync(source("types.d.ts"), path.join(folder, "index.d.ts"));
for (const file of ["README.md", "../LICENSE-APACHE", "../LICENSE-MIT"]) {
  copyFileSync(source(file), path.join(folder, path.basename(file)));
}

const [script, style] = [bundle("page/page.js"), read("page/page.css")];
const policy = `default-src 'none'; script-src ${hash(script)} 'wasm-unsafe-eval'; style-src ${hash(style)}; \
connect-src http: https:; img-src data:; form-action 'none'; base-uri 'none'`;
/** @type {Record<string, string>} */
const parts = { policy, script, style, version };
writeFileSync(path.join(out, "verify.html"), read("page/verify.html").replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]));

/** @param {string} entry */
function bundle(entry) {
  const alias = { "#bindings": path.resolve(bindings, "bindings.js"), "#module": gzipped };
  const { outputFiles } = buildSync({
    entryPoints: [source(entry)],
    alias,
    loader: { ".gz": "binary" },
    bundle: true,
    format: "esm",
    target: "es2022",
    // The comments that name each source would hold the paths of the machine that builds.
    minifyWhitespace: true,
    write: false,
  });
  return outputFiles[0].text;
}

/** @param {string} file */
function source(file) {
  return path.join(import.meta.dirname, file);
}

/** @param {string} file */
function read(file) {
  return readFileSync(source(file), "utf8");
}

/** @param {string} text */
function hash(text) {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
