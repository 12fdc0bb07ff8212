// What a reader does: finds a card, opens it, and opens its evidence.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FROM_DISK, UNDER_A_PATH, drawn, slugs, visit } from "./driver.js";

const BEST_FIRST = ["hostile", "long", "keyed", "changed", "closed"];

const authority = (page) => page.locator("section[aria-labelledby=steps] .path > li").nth(1);

async function assertEvidenceOpens(page, open) {
  const exchange = authority(page).locator(".exchange").first();
  await exchange.waitFor({ state: "hidden" });
  await open(authority(page).locator("summary"));
  await exchange.waitFor();
  assert.match(await exchange.innerText(), /POST http:\S+\/keyed\s+accept: .*\{\}\s+401 .*content-type: application\/json.*sha256:[0-9a-f]{64}/s);
}

async function tabTo(page, target) {
  await target.waitFor();
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    assert(presses < 40, `Tab does not reach ${target}`);
    await page.keyboard.press("Tab");
  }
  assert.notEqual(await target.evaluate((element) => getComputedStyle(element).outlineStyle), "none");
}

for (const [where, base] of Object.entries({ "from disk": FROM_DISK, "under a path": UNDER_A_PATH })) {
  test(`the index searches, filters and sorts, ${where}`, () =>
    visit(base, {}, async (page) => {
      const search = (words) => page.getByRole("searchbox").fill(words);
      const choose = (name, label) => page.locator(`select[name=${name}]`).selectOption({ label });
      const letter = (value) => page.locator(`[name=letter][value="${value}"]`).click();
      assert.deepEqual(await slugs(page), BEST_FIRST);
      for (const [act, wanted] of [
        [() => search("ECHO"), ["keyed"]],
        [() => search(" email  zeph "), ["changed"]],
        [() => search("emails"), ["keyed", "changed"]],
        [() => search("faxes"), ["closed"]],
        [() => search("http://127.0.0.1:1/docs?a=b"), BEST_FIRST],
        [() => search("https://elsewhere.example/"), []],
        [() => search("no such vendor"), []],
        [() => search(""), BEST_FIRST],
        [() => letter("F"), ["closed"]],
        [() => letter("B+"), ["hostile", "long", "keyed", "closed"]],
        [() => choose("job", "Send an email"), ["keyed"]],
        [() => letter("B+"), []],
        [() => letter("F"), ["keyed", "changed"]],
        [() => choose("job", "Any job"), BEST_FIRST],
        [() => choose("sort", "Vendor"), ["hostile", "closed", "keyed", "long", "changed"]],
        [() => choose("sort", "Worst letter"), ["closed", "changed", "hostile", "long", "keyed"]],
      ]) {
        await act();
        await drawn(page);
        assert.deepEqual(await slugs(page), wanted, String(act));
      }
      await choose("sort", "Last changed");
      assert.equal((await slugs(page))[0], "changed");
    }));

  test(`the counts follow the filters, and a search finds those without a letter, ${where}`, () =>
    visit(base, {}, async (page) => {
      const open = async (query) => {
        await page.goto(`${base}index.html?${query}`);
        await drawn(page);
        return page.getByRole("status").innerText();
      };
      const counts = async () => (await page.locator(".tally > :first-child").allInnerTexts()).join("");
      assert.equal(await counts(), "0030101");
      await open("job=email&letter=B+");
      assert.deepEqual([await counts(), await slugs(page)], ["0010100", ["keyed"]]);
      for (const query of ["job=no-such-job", "letter=Z", "job=fax&letter=A"]) {
        assert.match(await open(query), /^No card matches/, query);
        assert(await page.locator("table").isHidden());
      }
      for (const [slug, state] of [["pending", /Pending$/], ["delisted", /Delisted$/]]) {
        assert.match(await open(`q=${slug}`), /1 without a letter/);
        assert.match(await page.locator("#others li").innerText(), state);
        assert.equal(await page.locator("#others a").getAttribute("href"), `cards/${slug}.html`);
      }
    }));

  test(`the keyboard alone reaches a card's evidence, and Back keeps the search, ${where}`, () =>
    visit(base, {}, async (page) => {
      await tabTo(page, page.getByRole("searchbox"));
      await page.keyboard.type("echo");
      await drawn(page);
      await tabTo(page, page.getByRole("link", { name: "Écho Mail" }));
      await page.keyboard.press("Enter");
      await page.waitForURL(`${base}cards/keyed.html`);
      await assertEvidenceOpens(page, async (summary) => {
        await tabTo(page, summary);
        await page.keyboard.press("Enter");
      });
      await page.goBack();
      await drawn(page);
      assert.deepEqual(await slugs(page), ["keyed"]);
    }));

  test(`the site reads with JavaScript off, ${where}`, () =>
    visit(base, { javaScriptEnabled: false }, async (page) => {
      assert.equal(await page.locator("#rows tr").count(), BEST_FIRST.length);
      assert(await page.locator("#controls").isHidden());
      await page.getByRole("link", { name: "Écho Mail" }).click();
      await assertEvidenceOpens(page, (summary) => summary.click());
      await page.getByRole("link", { name: "Compare vendors of this job" }).click();
      await page.getByRole("link", { name: "Zephyr" }).waitFor();
    }));
}
