// The two modules that `build` makes.

declare module "#bindings" {
  export function initSync(options: { module: WebAssembly.Module }): void;
  export function verify(proof: Uint8Array, key: string, options: string, now: number): string;
}

declare module "#module" {
  const gzipped: Uint8Array<ArrayBuffer>;
  export default gzipped;
}
