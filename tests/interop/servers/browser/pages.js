// What holds on every page, with everything on it unfolded.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { UNDER_A_PATH, drawn, release, visit } from "./driver.js";
import { MARKUP, faultsOf } from "./inspect.js";

const DRAWN = "index.html?sort=name";
const WITH_MARKUP = ["index.html", DRAWN, "pending.html", "cards/hostile.html", "jobs/hostile.html"];
// `404.html` needs the site at its own path, so `visiting.js` looks at it.
const files = readdirSync(release, { recursive: true }).filter((file) => file.endsWith(".html") && file !== "404.html");

test("the release has each part that a page can have", () => {
  for (const [file, part] of [
    ["cards/keyed.html", '<details class="other"'],
    ["cards/keyed.html", '<div class="other"'],
    ["cards/keyed.html", 'id="notes"'],
    ["cards/pending.html", "Pending."],
    ["cards/delisted.html", "Delisted."],
    ["changes.html", 'class="changed"'],
  ]) {
    assert(readFileSync(`${release}/${file}`, "utf8").includes(part), `${file} lacks ${part}`);
  }
});

for (const width of [1280, 360]) {
  test(`every page passes at ${width} px, light and dark`, () =>
    visit(UNDER_A_PATH, { viewport: { width, height: 800 } }, async (page) => {
      const faults = [];
      for (const file of [...files, DRAWN]) {
        await page.goto(UNDER_A_PATH + file);
        if (file === DRAWN) await drawn(page);
        faults.push(...(await faultsOf(page, file)));
        if (WITH_MARKUP.includes(file)) assert((await page.innerText("main")).includes(MARKUP), file);
      }
      assert.deepEqual(faults, []);
    }));
}
