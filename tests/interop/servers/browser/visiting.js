// What a stranger and a vendor do at `demo --serve`.
// Usage: node visiting.js RELEASE SERVER SITE SLOW_SITE, where SITE is a vendor that has no listing.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, slugs, visit } from "./driver.js";
import { MARKUP, faultsOf } from "./inspect.js";

const [server, site, slowSite] = process.argv.slice(3);

const heading = (page, name) => page.getByRole("heading", { level: 1, name }).waitFor({ timeout: 120_000 });

async function assertSound(page) {
  assert.deepEqual(await faultsOf(page, page.url()), []);
}

async function scan(page, address) {
  await page.getByLabel("Scan any site").fill(address);
  await page.getByRole("button", { name: "Scan", exact: true }).click();
}

test("with JavaScript off, a stranger goes from the front page through progress to a report, and shares it", async () => {
  let shared;
  await visit(server, { javaScriptEnabled: false }, async (page) => {
    await scan(page, site);
    await heading(page, /^newcomer\.localhost/);
    shared = await page.locator(".panel pre").innerText();
    assert.equal(shared, page.url());
  });
  await visit(server, {}, async (page) => {
    await page.goto(shared);
    await page.locator(".checks summary").first().click();
    assert.match(await page.locator(".exchange").first().innerText(), /^GET http:\/\/newcomer.*sha256:/s);
  });
});

for (const width of [1280, 360]) {
  const options = { viewport: { width, height: 800 }, mayBeRefused: true, permissions: ["clipboard-read", "clipboard-write"] };

  test(`each page on the way to a report is accessible at ${width} px`, () =>
    visit(server, options, async (page) => {
      await assertSound(page);
      await page.getByRole("link", { name: "Board" }).click();
      await assertSound(page);
      await scan(page, MARKUP);
      await page.getByRole("alert").waitFor();
      assert.equal(await page.getByLabel("Scan any site").inputValue(), MARKUP);
      await assertSound(page);

      // The progress page is shown without its header to reload, which would cut the inspection short.
      const slow = await page.request.post(`${server}scan`, { form: { url: slowSite } });
      await page.route(slow.url(), async (route) => route.fulfill({ body: await slow.body(), contentType: "text/html" }));
      await page.goto(slow.url());
      await heading(page, /^Scanning/);
      await assertSound(page);

      await page.goto(`${server}scan`);
      await scan(page, site.replace("newcomer", "pennypost"));
      await heading(page, /^pennypost/);
      await page.getByRole("link", { name: "Pennypost", exact: true }).waitFor();
      await page.locator(".panel").getByRole("button", { name: "Copy" }).click();
      await page.getByRole("button", { name: "Copied" }).waitFor();
      assert.equal(await page.evaluate(() => navigator.clipboard.readText()), page.url());
      await page.getByRole("link", { name: "latest and earlier scores" }).click();
      await page.getByRole("heading", { name: "Earlier scores" }).waitFor();
      await assertSound(page);
    }));

  test(`a vendor who is lost finds the form, and is told what became of the request, at ${width} px`, () =>
    visit(server, options, async (page) => {
      for (const address of ["404.html", "cards/some/vendor"]) {
        await page.goto(server + address);
        await heading(page, "There is no such page");
        await assertSound(page);
      }
      await page.getByRole("searchbox").fill(`${site.replace("newcomer", "api.keyring")}/v1/emails`);
      await page.keyboard.press("Enter");
      await drawn(page);
      assert.deepEqual(await slugs(page), ["keyring"]);

      await page.getByRole("link", { name: "Get it listed" }).click();
      await page.getByRole("link", { name: "Ask to be listed" }).click();
      await page.getByLabel("Your site").fill(site);
      await page.getByLabel("The job").fill(`Send a postcard at ${width}`);
      await page.getByLabel("A reply address").fill("ada@newcomer.example");
      await page.getByLabel("Anything else?").fill(`\n${"é".repeat(2001)}`);
      await page.getByRole("button", { name: "Send the request" }).click();
      assert.match(await page.getByRole("alert").innerText(), /2001 characters/);
      assert.equal(await page.getByLabel("Anything else?").inputValue(), `\n${"é".repeat(2001)}`);
      await assertSound(page);

      await page.getByLabel("Anything else?").fill(MARKUP);
      await page.getByRole("button", { name: "Send the request" }).click();
      await heading(page, "Your request was received");
      await assertSound(page);
      await page.getByRole("link", { name: "Track its status" }).click();
      await heading(page, "Waiting for the operator");
      await assertSound(page);
      await page.goto(`${server}intake/report?slug=keyring`);
      await assertSound(page);
    }));
}
