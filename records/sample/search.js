// Decides what a search matches, for the index and the board.
"use strict";
/* exported searchable, matcher */

/** @typedef {{text: string, words: string, hosts: string[]}} Searchable */

/** @type {(text: string) => string} */
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/**
 * The host of a URL or of a host name, without `www`. It is empty for any other text.
 * @param {string} text
 * @returns {string}
 */
function hostOf(text) {
  try {
    const { hostname } = new URL(/^https?:/i.test(text) ? text : `https:${text}`);
    return hostname.replace(/^www\.|\.$/g, "");
  } catch {
    return "";
  }
}

/**
 * @param {string[]} texts
 * @param {string[]} addresses Host names or URLs.
 * @returns {Searchable}
 */
function searchable(texts, addresses) {
  const text = folded(texts.join(" "));
  return { text, words: ` ${text.replace(/[^\p{L}\p{N}]+/gu, " ")} `, hosts: addresses.map(hostOf) };
}

/**
 * Every term must match: as part of the text, as the singular or plural of a whole word, or as a URL on one of the hosts.
 * @param {string} query
 * @returns {(one: Searchable) => boolean}
 */
function matcher(query) {
  const terms = query.split(/\s+/).filter(Boolean).map((typed) => {
    const term = folded(typed);
    const forms = [term.replace(/s$/, ""), term.replace(/(s|x|z|ch|sh)es$/, "$1"), term.replace(/ies$/, "y"), term.replace(/y$/, "ies")];
    return { term, forms: forms.map((form) => ` ${form} `), host: /[.:]/.test(typed) ? hostOf(typed) : "" };
  });
  /** @type {(host: string, domain: string) => boolean} */
  const isWithin = (host, domain) => `.${host}`.endsWith(`.${domain}`);
  return ({ text, words, hosts }) =>
    terms.every(
      ({ term, forms, host }) =>
        text.includes(term) ||
        forms.some((form) => words.includes(form)) ||
        (host !== "" && hosts.some((own) => own !== "" && (isWithin(host, own) || isWithin(own, host)))),
    );
}
