import { verifyCard } from "sealgrade-verify";

const [site, slug, key] = process.argv.slice(2);
const response = await fetch(new URL(`proofs/${slug}.json`, site));
if (!response.ok) throw new Error(`${slug} has no card: the site answered ${response.status}`);
const card = verifyCard(await response.text(), key);
if (!card.ok) throw new Error(card.message);
if (card.slug !== slug) throw new Error(`the site sent the proof of ${card.slug}`);
console.log(card.slug, card.letter, card.fresh ? "fresh" : "stale", ...card.steps.flatMap((step) => step.acts));
