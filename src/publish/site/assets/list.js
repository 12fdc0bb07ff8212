// Search, filters and sorting for the index. The page reads without this; it only ever sets text, never markup.
"use strict";

/**
 * @typedef {[slug: string, names: [name: string, vendor: string, domains: string], job: [name: string, key: string],
 *   letter: number, outcomes: number[], dates: [probed: string, changed: string], flags: string]} Card
 * @typedef {[letters: [name: string, style: string][], outcomes: [style: string, sign: string, who: string][],
 *   steps: string[], cards: Card[]]} Data
 */

(() => {
  const AT_A_TIME = 100;
  const form = /** @type {HTMLFormElement} */ (document.getElementById("controls"));
  const rows = /** @type {HTMLElement} */ (document.getElementById("rows"));
  const status = /** @type {HTMLElement} */ (document.getElementById("status"));
  const more = /** @type {HTMLElement} */ (document.getElementById("more"));
  const byName = new Intl.Collator("en").compare;

  /** @type {Record<string, (one: Card, other: Card) => number>} */
  const orders = {
    worst: (one, other) => other[3] - one[3],
    name: (one, other) => byName(one[1][0], other[1][0]),
    changed: (one, other) => Date.parse(other[5][1]) - Date.parse(one[5][1]),
  };

  /** @type {Promise<{data: Data, words: string[]}> | undefined} */
  let loading;
  let limit = AT_A_TIME;

  /** @type {(text: string) => string} */
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

  /** @returns {Promise<{data: Data, words: string[]}>} */
  function load() {
    loading ??= new Promise((resolve, reject) => {
      document.addEventListener("cards", (event) => {
        const data = /** @type {CustomEvent<Data>} */ (event).detail;
        resolve({ data, words: data[3].map(([slug, names, job]) => folded([slug, ...names, ...job].join(" "))) });
      });
      document.head.append(Object.assign(document.createElement("script"), { src: "cards.js", onerror: reject }));
    });
    return loading;
  }

  /** @type {(tag: string, attributes: Record<string, string>, ...children: (Node | string)[]) => HTMLElement} */
  const element = (tag, attributes, ...children) => {
    const made = document.createElement(tag);
    Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
    made.append(...children);
    return made;
  };

  /** @type {(card: Card, data: Data) => HTMLElement} */
  const row = ([slug, [name, , domains], [job], letter, path, [probed], flags], [letters, outcomes, steps]) => {
    const signs = path.map((outcome, step) => {
      const [style, sign, who] = outcomes[outcome];
      const said = `${steps[step]}: ${who}`;
      return element("span", { class: `sign ${style}`, role: "img", "aria-label": said, title: said }, sign);
    });
    const link = element("a", { href: `cards/${slug}.html` }, element("bdi", {}, name));
    return element(
      "tr",
      {},
      element("td", {}, element("span", { class: `letter ${letters[letter][1]}` }, letters[letter][0])),
      element("th", { scope: "row" }, link, element("small", {}, domains.split(" ")[0])),
      element("td", {}, element("bdi", {}, job)),
      element("td", {}, element("span", { class: "signs" }, ...signs)),
      element("td", {}, element("time", { datetime: probed }, probed), element("small", {}, flags)),
    );
  };

  /** @returns {URLSearchParams} */
  function choices() {
    const chosen = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
    return new URLSearchParams(chosen.filter(([name, value]) => value !== "" && !(name === "sort" && value === "letter")));
  }

  /** @returns {Promise<void>} */
  async function show() {
    const loaded = await load().catch(() => undefined);
    if (!loaded) {
      loading = undefined;
      status.textContent = "The list of all cards could not be loaded.";
      return;
    }
    const { data, words } = loaded;
    const chosen = choices();
    const [terms, letters, job] = [folded(chosen.get("q") ?? "").split(/\s+/), chosen.getAll("letter"), chosen.get("job")];
    const found = data[3].filter(
      (card, position) =>
        (letters.length === 0 || letters.includes(data[0][card[3]][0])) &&
        (!job || card[2][1] === job) &&
        terms.every((term) => words[position].includes(term)),
    );
    found.sort(orders[chosen.get("sort") ?? ""] ?? (() => 0));
    rows.replaceChildren(...found.slice(0, limit).map((card) => row(card, data)));
    status.textContent = found.length
      ? `${found.length.toLocaleString("en")} of ${data[3].length.toLocaleString("en")} cards`
      : "No card matches. Try fewer words, or clear a filter.";
    more.hidden = found.length <= limit;
    document.getElementById("pages")?.remove();
  }

  /** Takes the choices from the address, so that a search can be linked to and gone back to. @returns {void} */
  function restore() {
    const chosen = new URLSearchParams(location.search);
    for (const field of form.elements) {
      if (field instanceof HTMLInputElement && field.type === "checkbox") {
        field.checked = chosen.getAll(field.name).includes(field.value);
      } else if ((field instanceof HTMLInputElement || field instanceof HTMLSelectElement) && chosen.has(field.name)) {
        field.value = chosen.get(field.name) ?? "";
      }
    }
    if (choices().size > 0) void show();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("focusin", () => void load().catch(() => undefined), { once: true });
  form.addEventListener("input", () => {
    limit = AT_A_TIME;
    history.replaceState(null, "", `?${choices()}`);
    void show();
  });
  more.addEventListener("click", async () => {
    limit += AT_A_TIME;
    await show();
    rows.children[limit - AT_A_TIME]?.querySelector("a")?.focus();
  });
  form.hidden = false;
  restore();
})();
