// verify.html: takes a proof from a file or an address, and shows the verdict. Only text is ever put into the page.

import { verifyCard } from "../index.js";

/** @typedef {import("../types.js").Card} Card */

const MAX_PROOF = 16 << 20;
const FETCH_MS = 30_000;
const WHO = {
  machine: "The agent does it",
  approval: "A person approves",
  workaround: "A person does it",
  gated: "The vendor decides",
  not_applicable: "Not needed",
  not_assessed: "Not assessed",
};

const [key, url, file, witnesses, policies, button] = ["key", "url", "file", "witnesses", "policies", "verify"].map(field);
/** Counts the changes of input, so that a slow download cannot show a verdict on what is no longer asked. */
let turn = 0;

field("form").addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
field("form").addEventListener("input", () => {
  turn += 1;
  field("result").replaceChildren();
});
url.addEventListener("input", () => (file.value = ""));
file.addEventListener("change", checkFile);
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  field("drop").classList.add("over");
});
document.addEventListener("dragleave", () => field("drop").classList.remove("over"));
document.addEventListener("drop", (event) => {
  field("drop").classList.remove("over");
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  file.files = event.dataTransfer.files;
  checkFile();
});
button.disabled = false;

function checkFile() {
  url.value = "";
  check();
}

async function check() {
  const mine = (turn += 1);
  field("result").replaceChildren(element("p", "soft", "Checking…"));
  const shown = await verdict().catch((error) => panel("unchecked", "Not checked", element("p", "", error.message)));
  if (mine !== turn) return;
  field("result").replaceChildren(shown);
  shown.scrollIntoView({ block: "nearest" });
}

async function verdict() {
  if (!key.value.trim()) throw new Error("Paste the operator's key first.");
  const chosen = file.files?.[0];
  const address = chosen ? undefined : proofAddress(url.value.trim());
  const proof = address ? await download(address) : await chosen?.slice(0, MAX_PROOF + 1).arrayBuffer();
  const card = verifyCard(proof ?? "", key.value, { witnesses: words(witnesses), policies: words(policies) });
  if (!card.ok && !card.refused) throw new Error(sentence(card.message));
  if (!card.ok) {
    const where = card.seq === null ? [] : [element("p", "soft", `The fault is in record ${card.seq} of the proof.`)];
    return panel("refused", "Refused", element("p", "", sentence(card.message)), ...where);
  }
  const asked = address?.pathname.match(/\/proofs\/([^/]+)\.json$/)?.[1] ?? card.slug;
  const swapped = `The site answered with the proof of ${card.slug}, not of ${asked}.`;
  return asked === card.slug ? showCard(card) : panel("refused", "Refused", element("p", "", swapped));
}

/** @param {string} typed */
function proofAddress(typed) {
  if (!typed) throw new Error("Give the proof's address, or choose its file.");
  if (!/^https?:\/\//i.test(typed) || !URL.canParse(typed)) throw new Error("Give a full URL, including https://.");
  const address = new URL(typed);
  address.pathname = address.pathname.replace(/\/cards\/([^/.]+)(\.\w+)?$/, "/proofs/$1.json");
  return address;
}

/** @param {URL} address */
async function download(address) {
  const response = await fetch(address, { credentials: "omit", signal: AbortSignal.timeout(FETCH_MS) }).catch(() => {
    throw new Error(`${address} cannot be fetched, or its host lets no other page read it. Download it, and drop the file here.`);
  });
  if (!response.ok) throw new Error(`${address} answered ${response.status}. A pending or delisted listing has no proof.`);
  const pieces = [];
  const reader = response.body?.getReader();
  for (let size = 0; reader && size <= MAX_PROOF; ) {
    const { value } = await reader.read();
    if (!value) break;
    pieces.push(value);
    size += value.length;
  }
  await reader?.cancel();
  return new Blob(pieces).arrayBuffer();
}

/** @param {Card} card */
function showCard(card) {
  const cautions = [
    !card.fresh && `This card is stale. It was fresh until ${day(card.fresh_until)}, and a later probe may have changed it.`,
    card.network === "loopback" && "The vendor ran on the operator's own machine, as in a demo.",
  ];
  const name = element("p", "", element("strong", "", element("bdi", "", card.product ?? card.vendor)), ": ", element("bdi", "", card.job));
  const steps = card.steps.map((step) => [sentence(step.step).slice(0, -1), `${WHO[step.outcome]}. ${step.reason}`]);
  const scores = Object.entries(card.scorecards).map(([name, { score }]) => [name, score === null ? "No score" : `${score} of 100`]);
  return panel(
    "verified",
    "Verified",
    element("div", "card", element("span", "letter", card.letter), element("div", "", name, element("p", "soft", card.meaning))),
    ...cautions.flatMap((caution) => (caution ? [element("p", "caution", caution)] : [])),
    ...facts("The six steps", card.interface ? steps : []),
    ...facts(`Scores of ${card.scanned_site}`, scores),
    ...facts("The proof", [
      ["Listing", `${card.slug} (${card.domains.join(", ")})`],
      ["Log", card.origin],
      ["Probed", day(card.probed_at)],
      ["Published", day(card.as_of)],
      ["Records", `${card.records}, in the signed log`],
      ...card.witnesses.map(({ witness, at }) => ["Cosigned", `${day(at)}, by ${witness}`]),
    ]),
    element("h3", "", "Not proved"),
    element("ul", "soft", ...card.not_proved.map((limit) => element("li", "", limit))),
  );
}

/** @param {string} title @param {string[][]} rows */
function facts(title, rows) {
  const cells = rows.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]);
  return rows.length ? [element("h3", "", title), element("dl", "", ...cells)] : [];
}

/** @param {string} tone @param {string} title @param {Node[]} content */
function panel(tone, title, ...content) {
  return element("div", `panel ${tone}`, element("h2", "", title), ...content);
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} content */
function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

/** @param {string} id */
function field(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** @param {HTMLInputElement} input */
function words(input) {
  return input.value.split(/\s+/).filter(Boolean);
}

/** @param {string} message */
function sentence(message) {
  return `${message[0].toUpperCase()}${message.slice(1)}.`;
}

/** @param {string} time */
function day(time) {
  return time.slice(0, 10);
}
