/**
 * Checks a card's proof, `proofs/SLUG.json`, offline. It gives the card or the refusal, as
 * `sealgrade-verify --proof FILE --key KEY --json` does, and throws for no proof.
 *
 * @param key The operator's verifier key. Get it from somewhere other than the site that served the proof.
 */
export function verifyCard(proof: Proof, key: string, options?: Options): Card | Refusal;

/** The file as text, as bytes, or parsed. */
export type Proof = string | ArrayBuffer | ArrayBufferView | object;

export interface Options {
  /** Digests of the policies to accept, in place of those that sealgrade has shipped. */
  policies?: string[];
  /** The keys of the witnesses whose cosignatures count. */
  witnesses?: string[];
  /** How many of the witnesses must have cosigned. The default is all. */
  quorum?: number;
  /** Refuse a proof whose release is older than this many seconds, or is dated ahead. */
  maxAge?: number;
}

export interface Refusal {
  ok: false;
  /** False if the proof could not be checked: the key or an option is wrong, or it needs a newer version. */
  refused: boolean;
  message: string;
  file: string | null;
  /** The record at fault, if there is one. */
  seq: number | null;
}

/** Every member but `not_proved` follows from the proof's records. Its text is other people's, so escape it. */
export interface Card {
  ok: true;
  /** The name of the log. */
  origin: string;
  /** When the proof's release was sealed, and how long ago that is by this machine's clock. */
  as_of: Time;
  age_seconds: number;
  release: Digest;
  policy: Digest;
  /** Any card of the log verifies, so compare this with the one that you asked for. */
  slug: string;
  vendor: string;
  product: string | null;
  domains: string[];
  job: string;
  job_key: string | null;
  letter: "A+" | "A" | "B+" | "B" | "C" | "D" | "F";
  meaning: string;
  /** The interface whose path stands. Null for an F. */
  interface: string | null;
  /** All six, in order. */
  steps: Step[];
  /** The edition of the method that the probe ran under. */
  edition: number;
  /** `loopback` means that the vendor ran on the operator's own machine, as in a demo. */
  network: "public" | "loopback";
  probed_at: Time;
  fresh_until: Time;
  /** Whether `fresh_until` is still to come. A proof verifies for ever, even once a later probe has changed the card. */
  fresh: boolean;
  scorecards: Partial<Record<"manifest" | "discoverability" | "site" | "signup", Score>>;
  scanned_at: Time | null;
  scanned_site: string | null;
  /** How many records were proved to be in the log. */
  records: number;
  readings: { checked: number; unchecked: number; without_body: number };
  /** Those of your witnesses that cosigned. */
  witnesses: { witness: string; at: Time }[];
  extends: null;
  rules_out_a_later_probe: false;
  /** What one card cannot prove, in words. */
  not_proved: string[];
}

export interface Step {
  step: "discover" | "authority" | "onboard" | "pay" | "confirm" | "sustain";
  outcome: "machine" | "approval" | "workaround" | "gated" | "not_applicable" | "not_assessed";
  /** What a person must do, by the policy's names. */
  acts: string[];
  reason: string;
  rule: string;
  /** The addresses of the records that show it. */
  evidence: Digest[];
}

export interface Score {
  /** From 0 to 100. Null where too little was measured. */
  score: number | null;
  grade: string | null;
  policy: Digest;
}

/** UTC, as `2026-12-25T09:25:51.000Z`. */
export type Time = string;
export type Digest = `sha256:${string}`;
