// The package's entry. `build` bundles it with the WebAssembly module, so that it is one file that needs no loader.

import { initSync, verify } from "#bindings";
import gzipped from "#module";

const unpacked = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
initSync({ module: await WebAssembly.compile(await new Response(unpacked).arrayBuffer()) });

/** One byte more than the verifier takes, so that it refuses a longer proof without a copy of all of it. */
const MAX_COPIED = (16 << 20) + 1;

/** @type {typeof import("./types.js").verifyCard} */
export function verifyCard(proof, key, options = {}) {
  const bytes = new TextEncoder().encode(textOf(proof)).subarray(0, MAX_COPIED);
  return JSON.parse(verify(bytes, String(key), JSON.stringify(options), Date.now()));
}

/** @param {import("./types.js").Proof} proof */
function textOf(proof) {
  if (typeof proof === "string") return proof;
  if (!(proof instanceof ArrayBuffer || ArrayBuffer.isView(proof))) return JSON.stringify(proof) ?? "";
  // PowerShell saves a download as UTF-16, which TextDecoder does not tell by its byte order mark.
  const first = proof instanceof ArrayBuffer ? new Uint8Array(proof)[0] : new Uint8Array(proof.buffer, proof.byteOffset)[0];
  return new TextDecoder({ 0xff: "utf-16le", 0xfe: "utf-16be" }[first] ?? "utf-8").decode(proof);
}
