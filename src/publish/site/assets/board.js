// Search for the board. The page reads without this; it fills copies of the first row, and only ever sets text.
"use strict";

/**
 * @typedef {[names: [slug: string, vendor: string, address: string],
 *   standing: [rank: number, score: number, grade: string, style: string],
 *   marks: [style: string, name: string][], scanned: string]} Ranked
 */

(() => {
  const AT_MOST = 100;
  /** @type {(selector: string, within?: ParentNode) => HTMLElement} */
  const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));
  const [form, rows, status] = ["#controls", "#rows", "#status"].map((selector) => find(selector));
  const field = /** @type {HTMLInputElement} */ (find("input", form));
  const [firstPage, firstStatus] = [[...rows.children], status.textContent];

  /** @type {Promise<[words: string, site: Ranked][]> | undefined} */
  let loading;

  /** @type {(text: string) => string} */
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

  /** @returns {Promise<[words: string, site: Ranked][]>} */
  function load() {
    loading ??= new Promise((resolve, reject) => {
      document.addEventListener("ranks", (event) => {
        resolve(/** @type {CustomEvent<Ranked[]>} */ (event).detail.map((site) => [folded(site[0].join(" ")), site]));
      });
      document.head.append(Object.assign(document.createElement("script"), { src: "ranks.js", onerror: reject }));
    });
    return loading;
  }

  /** @type {(site: Ranked) => HTMLElement} */
  const row = ([[slug, vendor, address], [rank, score, grade, style], marks, scanned]) => {
    const made = /** @type {HTMLElement} */ (firstPage[0].cloneNode(true));
    const texts = { td: rank, bdi: vendor, small: address, ".letter": grade, b: score, time: scanned };
    Object.entries(texts).forEach(([selector, text]) => (find(selector, made).textContent = String(text)));
    find("a", made).setAttribute("href", `scans/${slug}.html`);
    find("rect", made).setAttribute("width", `${score}%`);
    find("time", made).setAttribute("datetime", scanned);
    find(".standing", made).className = `standing ${style}`;
    const pills = marks.map(([own, name]) => Object.assign(document.createElement("span"), { className: `who ${own}`, textContent: name }));
    made.children[3].replaceChildren(...pills);
    return made;
  };

  /** @returns {Promise<void>} */
  async function show() {
    const sites = await load().catch(() => undefined);
    if (!sites) {
      loading = undefined;
      status.textContent = "The list of all sites could not be loaded.";
      return;
    }
    const terms = folded(field.value).split(/\s+/).filter(Boolean);
    document.getElementById("pages")?.toggleAttribute("hidden", terms.length > 0);
    if (terms.length === 0) {
      rows.replaceChildren(...firstPage);
      status.textContent = firstStatus;
      return;
    }
    const found = sites.filter(([words]) => terms.every((term) => words.includes(term)));
    rows.replaceChildren(...found.slice(0, AT_MOST).map(([, site]) => row(site)));
    const cut = found.length > AT_MOST ? `; the first ${AT_MOST} are shown` : "";
    status.textContent = found.length
      ? `${found.length.toLocaleString("en")} of ${sites.length.toLocaleString("en")} sites${cut}`
      : "No site matches. Try fewer words.";
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    history.replaceState(null, "", `?${new URLSearchParams({ q: field.value })}`);
    void show();
  });
  form.hidden = false;
  field.value = new URLSearchParams(location.search).get("q") ?? "";
  if (field.value) void show();
})();
