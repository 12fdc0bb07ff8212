// Search for the board. The page reads without this; it fills copies of the first row, and only ever sets text.
"use strict";
/* global matcher, searchable */

/**
 * @typedef {[slug: string, vendor: string, address: string]} Names
 * @typedef {[linked: [slug: string, name: string][], more: number, names: string]} Others The site's other listings.
 * @typedef {[names: Names, others: Others, scanned: string,
 *   standing: [rank: number, score: number, grade: string, style: string], marks: [style: string, name: string][]]} Ranked
 * @typedef {[names: Names, others: Others, scanned: string, reason: string]} Waiting
 */

(() => {
  const AT_MOST = 100;
  /** @type {(selector: string, within?: ParentNode) => HTMLElement} */
  const find = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));
  const [form, rows, status] = ["#controls", "#rows", "#status"].map((selector) => find(selector));
  const field = /** @type {HTMLInputElement} */ (find("input", form));
  const [firstPage, firstStatus] = [[...rows.children], status.textContent];
  const waitingRows = document.querySelector("#waiting ul");
  const firstWaiting = [...(waitingRows?.children ?? [])];

  /** @type {Promise<[[words: Searchable, site: Ranked][], [words: Searchable, site: Waiting][]]> | undefined} */
  let loading;

  /**
   * @template {Ranked | Waiting} Site
   * @param {string} name
   * @returns {Promise<[words: Searchable, site: Site][]>}
   */
  function received(name) {
    return new Promise((resolve) => {
      document.addEventListener(name, (event) => {
        resolve(/** @type {CustomEvent<Site[]>} */ (event).detail.map((site) => [searchable([...site[0], site[1][2]], [site[0][2]]), site]));
      });
    });
  }

  /** @returns {NonNullable<typeof loading>} */
  function load() {
    loading ??= new Promise((resolve, reject) => {
      /** @type {[Promise<[Searchable, Ranked][]>, Promise<[Searchable, Waiting][]>]} */
      const lists = [received("ranks"), received("waiting")];
      void Promise.all(lists).then(resolve);
      document.head.append(Object.assign(document.createElement("script"), { src: "ranks.js", onerror: reject }));
    });
    return loading;
  }

  /** @type {(first: Element, site: Ranked | Waiting, own: Record<string, string | number>) => HTMLElement} */
  const filled = (first, [[slug, vendor, address], [linked, more], scanned], own) => {
    const made = /** @type {HTMLElement} */ (first.cloneNode(true));
    const texts = { bdi: vendor, small: address, time: scanned, ...own };
    Object.entries(texts).forEach(([selector, text]) => (find(selector, made).textContent = String(text)));
    find("a", made).setAttribute("href", `scans/${slug}.html`);
    find("time", made).setAttribute("datetime", scanned);
    const links = linked.flatMap(([other, name], position) => [
      position ? ", " : "Also listed as ",
      Object.assign(document.createElement("a"), { href: `scans/${other}.html`, textContent: name, dir: "auto" }),
    ]);
    find(".also", made).replaceChildren(...links, ...(more ? [` and ${more} more`] : []));
    return made;
  };

  /** @type {(site: Ranked) => HTMLElement} */
  const row = (site) => {
    const [, , , [rank, score, grade, style], marks] = site;
    const made = filled(firstPage[0], site, { td: rank, ".letter": grade, b: score });
    find("rect", made).setAttribute("width", `${score}%`);
    find(".standing", made).className = `standing ${style}`;
    const pills = marks.map(([own, name]) => Object.assign(document.createElement("span"), { className: `who ${own}`, textContent: name }));
    made.children[3].replaceChildren(...pills);
    return made;
  };

  /** @returns {Promise<void>} */
  async function show() {
    const lists = await load().catch(() => undefined);
    if (!lists) {
      loading = undefined;
      status.textContent = "The list of all sites could not be loaded.";
      return;
    }
    const [isSearching, fits] = [field.value.trim() !== "", matcher(field.value)];
    document.getElementById("pages")?.toggleAttribute("hidden", isSearching);
    /** @type {(site: [words: Searchable, site: unknown]) => boolean} */
    const matches = ([words]) => fits(words);
    const [sites, found, waiting] = [lists[0], lists[0].filter(matches), lists[1].filter(matches)];
    rows.parentElement?.toggleAttribute("hidden", found.length === 0);
    document.getElementById("waiting")?.toggleAttribute("hidden", waiting.length === 0);
    if (!isSearching) {
      rows.replaceChildren(...firstPage);
      waitingRows?.replaceChildren(...firstWaiting);
      status.textContent = firstStatus;
      return;
    }
    rows.replaceChildren(...found.slice(0, AT_MOST).map(([, site]) => row(site)));
    waitingRows?.replaceChildren(...waiting.slice(0, AT_MOST).map(([, site]) => filled(firstWaiting[0], site, { ".reason span": site[3] })));
    const cut = found.length > AT_MOST ? `; the first ${AT_MOST} are shown` : "";
    const waits = waiting.length ? `; ${waiting.length.toLocaleString("en")} waiting for a score, below` : "";
    status.textContent =
      found.length + waiting.length
        ? `${found.length.toLocaleString("en")} of ${sites.length.toLocaleString("en")} sites${cut}${waits}`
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
