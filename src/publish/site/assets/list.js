// Search, filters and sorting for the index. The page reads without this; it only ever sets text, never markup.
"use strict";
/* global matcher, searchable */

/**
 * @typedef {[name: string, vendor: string, domains: string]} ListedNames
 * @typedef {[slug: string, names: ListedNames, job: [name: string, key: string],
 *   letter: number, outcomes: number[], dates: [probed: string, changed: string], flags: string]} Card
 * @typedef {[slug: string, names: ListedNames, job: [name: string, key: string], state: string]} WithoutCard
 * @typedef {[letters: [name: string, style: string][], outcomes: [style: string, sign: string, who: string][],
 *   steps: string[], cards: Card[], others: WithoutCard[]]} Data
 * @typedef {{data: Data, words: Map<Card | WithoutCard, Searchable>}} Loaded
 */

(() => {
  const AT_A_TIME = 100;
  const form = /** @type {HTMLFormElement} */ (document.getElementById("controls"));
  const rows = /** @type {HTMLElement} */ (document.getElementById("rows"));
  const status = /** @type {HTMLElement} */ (document.getElementById("status"));
  const more = /** @type {HTMLElement} */ (document.getElementById("more"));
  const others = /** @type {HTMLElement} */ (document.getElementById("others"));
  const byName = new Intl.Collator("en").compare;

  /** @type {Record<string, (one: Card, other: Card) => number>} */
  const orders = {
    worst: (one, other) => other[3] - one[3],
    name: (one, other) => byName(one[1][0], other[1][0]),
    changed: (one, other) => Date.parse(other[5][1]) - Date.parse(one[5][1]),
  };

  /** @type {Promise<Loaded> | undefined} */
  let loading;
  let limit = AT_A_TIME;
  /** Letters in the address that no card can have. They match nothing, until a filter is changed. @type {string[]} */
  let unknownLetters = [];

  /** @returns {Promise<Loaded>} */
  function load() {
    loading ??= new Promise((resolve, reject) => {
      document.addEventListener("cards", (event) => {
        const data = /** @type {CustomEvent<Data>} */ (event).detail;
        const all = [...data[3], ...data[4]];
        resolve({ data, words: new Map(all.map((one) => [one, searchable([one[0], ...one[1], ...one[2]], one[1][2].split(" "))])) });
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

  /** @type {(listing: WithoutCard) => HTMLElement} */
  const otherRow = ([slug, [name], [job], state]) => {
    const link = element("a", { href: `cards/${slug}.html` }, element("bdi", {}, name));
    return element("li", {}, link, " · ", element("bdi", {}, job), " ", element("span", { class: "who none" }, state));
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
    const [matches, job] = [matcher(chosen.get("q") ?? ""), chosen.get("job")];
    const letters = [...chosen.getAll("letter"), ...unknownLetters];
    /** @type {(one: Card | WithoutCard) => boolean} */
    const fits = (one) => (!job || one[2][1] === job) && matches(/** @type {Searchable} */ (words.get(one)));
    const ofAnyLetter = data[3].filter(fits);
    form.querySelectorAll(".tally > :first-child").forEach((tally, letter) => {
      tally.textContent = ofAnyLetter.filter((card) => card[3] === letter).length.toLocaleString("en");
    });
    const found = ofAnyLetter.filter((card) => letters.length === 0 || letters.includes(data[0][card[3]][0]));
    found.sort(orders[chosen.get("sort") ?? ""] ?? (() => 0));
    rows.replaceChildren(...found.slice(0, limit).map((card) => row(card, data)));
    rows.parentElement?.toggleAttribute("hidden", found.length === 0);
    const without = letters.length === 0 && (job || chosen.has("q")) ? data[4].filter(fits) : [];
    others.querySelector("ul")?.replaceChildren(...without.slice(0, AT_A_TIME).map(otherRow));
    others.hidden = without.length === 0;
    const below = without.length ? `${without.length.toLocaleString("en")} without a letter, below.` : "";
    status.textContent = found.length
      ? `${found.length.toLocaleString("en")} of ${data[3].length.toLocaleString("en")} cards${below && `; ${below}`}`
      : `No card matches. ${below || "Try fewer words, or clear a filter."}`;
    more.hidden = found.length <= limit;
    document.getElementById("pages")?.remove();
  }

  /** Takes the choices from the address, so that a search can be linked to and gone back to. @returns {void} */
  function restore() {
    const chosen = new URLSearchParams(location.search);
    // A plus sign that was typed into the address reads as a space.
    const letters = chosen.getAll("letter").map((letter) => letter.replace(/ $/, "+").toUpperCase());
    const jobs = /** @type {HTMLSelectElement} */ (form.elements.namedItem("job"));
    const job = chosen.get("job");
    if (job && ![...jobs.options].some((option) => option.value === job)) jobs.add(new Option(job, job));
    unknownLetters = letters.filter(Boolean);
    for (const field of form.elements) {
      if (field instanceof HTMLInputElement && field.type === "checkbox") {
        field.checked = letters.includes(field.value);
        unknownLetters = unknownLetters.filter((letter) => letter !== field.value);
      } else if ((field instanceof HTMLInputElement || field instanceof HTMLSelectElement) && chosen.has(field.name)) {
        field.value = chosen.get(field.name) ?? "";
      }
    }
    if (choices().size + unknownLetters.length > 0) void show();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("focusin", () => void load().catch(() => undefined), { once: true });
  form.addEventListener("input", () => {
    [limit, unknownLetters] = [AT_A_TIME, []];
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
