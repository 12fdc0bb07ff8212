// The scorecards' pages: each kind of them passes, and the board can be searched.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FROM_DISK, UNDER_A_PATH, drawn, slugs, visit } from "./driver.js";
import { MARKUP, faultsOf } from "./inspect.js";

const WITH_MARKUP = ["board.html", "scans/hostile.html"];
const OTHERS = ["cards/good", "cards/cardless", "scans/good", "scorecards", "scorecards/site", "scorecards/site.access.https"];

for (const width of [1280, 360]) {
  test(`each kind of page passes at ${width} px, light and dark`, () =>
    visit(UNDER_A_PATH, { viewport: { width, height: 800 } }, async (page) => {
      const faults = [];
      for (const file of [...WITH_MARKUP, ...OTHERS.map((name) => `${name}.html`)]) {
        await page.goto(UNDER_A_PATH + file);
        faults.push(...(await faultsOf(page, file)));
        if (WITH_MARKUP.includes(file)) assert((await page.innerText("main")).includes(MARKUP), file);
      }
      assert.deepEqual(faults, []);
    }));
}

test("a mend opens its sample, and leads to its check, on a phone", () =>
  visit(UNDER_A_PATH, { viewport: { width: 360, height: 800 } }, async (page) => {
    await page.goto(`${UNDER_A_PATH}scans/good.html`);
    const mend = page.locator(".mends li", { hasText: "Describe your API in OpenAPI" }).first();
    await mend.locator("summary").click();
    assert.equal(JSON.parse(await mend.locator("pre").first().innerText()).openapi, "3.1.0");
    assert.deepEqual(await faultsOf(page, "scans/good.html"), []);
    await mend.getByRole("link", { name: "OpenAPI" }).click();
    assert.match(await page.locator(":target").innerText(), /0 of 12 points/);
  }));

test("a search of the board draws the very rows that the page had, ranks and all", () =>
  visit(FROM_DISK, {}, async (page) => {
    await page.getByRole("link", { name: "Board" }).click();
    const rows = () => page.locator("#rows").innerHTML();
    const whole = await rows();
    await page.getByRole("searchbox").fill("127.0");
    await drawn(page);
    assert.equal((await rows()).replaceAll(/T[\d:.]+Z/g, ""), whole.replaceAll(/T[\d:.]+Z/g, ""));
    await page.getByRole("searchbox").fill(" POOR acme");
    await page.reload();
    await drawn(page);
    assert.deepEqual(await slugs(page), ["poor"]);
    await page.getByRole("searchbox").fill("");
    assert.equal(await rows(), whole);
  }));

test("a search finds a site that waits, also by another of its listings", () =>
  visit(FROM_DISK, {}, async (page) => {
    await page.getByRole("link", { name: "Board" }).click();
    const waiting = page.locator("#waiting");
    const whole = await waiting.innerText();
    await page.getByRole("searchbox").fill("busy-too");
    await drawn(page);
    assert.equal(await waiting.innerText(), whole);
    await page.getByRole("searchbox").fill("poor");
    await waiting.waitFor({ state: "hidden" });
  }));
