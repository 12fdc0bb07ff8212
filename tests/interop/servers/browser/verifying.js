// The verifier for JavaScript, on the cases in cases.json, which lies beside the release with the native program's verdicts.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { FROM_DISK, UNDER_A_PATH, release, visit } from "./driver.js";
import { MARKUP, faultsOf } from "./inspect.js";

const cases = JSON.parse(readFileSync(`${release}/../cases.json`, "utf8"));
const named = (name) => cases.find((one) => one.name === name);
const { key } = named("plain");
const { verifyCard } = await import(pathToFileURL(`${release}/../app/node_modules/sealgrade-verify/index.js`));

/** A verdict without what depends on the moment, or on the file's name. */
function gist(verdict) {
  return { ...verdict, age_seconds: typeof verdict.age_seconds, file: typeof verdict.file };
}

async function shown(page) {
  await page.locator("#result h2").waitFor();
  return page.innerText("#result");
}

test("Node gives the native verdicts", () => {
  for (const { name, file, key, options, native } of cases) {
    assert.deepEqual(gist(verifyCard(readFileSync(file), key, options)), gist(native), name);
  }
});

test("a proof may be text, bytes or parsed, and a caller's mistake is no refusal", () => {
  const text = readFileSync(named("good").file, "utf8");
  for (const proof of [text, JSON.parse(text), new TextEncoder().encode(text).buffer]) {
    assert.deepEqual(gist(verifyCard(proof, ` ${key}\n`)), gist(named("good").native));
  }
  for (const proof of [undefined, null, 7, [], {}]) assert.equal(verifyCard(proof, key).refused, true);
  for (const [wrongKey, options] of [[undefined], ["no key"], [key, { witness: [key] }], [key, { quorum: 1 }]]) {
    const { ok, refused } = verifyCard(text, wrongKey, options);
    assert.deepEqual([ok, refused], [false, false]);
  }
});

test("Chromium gives the native verdicts", () =>
  visit(UNDER_A_PATH, {}, async (page) => {
    for (const { name, file, key, options, native } of cases) {
      const verdict = await page.evaluate(
        async ([base64, key, options]) => (await import("./package.js")).verifyCard(Uint8Array.fromBase64(base64), key, options),
        [readFileSync(file).toString("base64"), key, options],
      );
      assert.deepEqual(gist(verdict), gist(native), name);
    }
  }));

test("the page, opened from the disk, shows the native verdict of each chosen file", () =>
  visit(FROM_DISK, {}, async (page) => {
    await page.goto(`${FROM_DISK}verify.html`);
    await page.locator("#verify:enabled").waitFor();
    await page.getByText("Require witnesses").click();
    for (const { name, file, key, options, native } of cases) {
      await page.getByLabel("The operator's key").fill(key);
      await page.fill("#witnesses", options.witnesses?.join("\n") ?? "");
      await page.fill("#policies", options.policies?.join("\n") ?? "");
      await page.setInputFiles("#file", file);
      const text = await shown(page);
      assert(text.startsWith(native.ok ? `Verified\n${native.letter}\n` : "Refused"), `${name}: ${text}`);
      assert(text.includes(native.ok ? native.not_proved[0] : native.message.slice(1)), `${name}: ${text}`);
    }
  }));

for (const width of [1280, 360]) {
  test(`the page takes an address and a dropped file, and is accessible at ${width} px`, () =>
    visit(UNDER_A_PATH, { viewport: { width, height: 800 } }, async (page) => {
      await page.goto(`${UNDER_A_PATH}verify.html`);
      await page.getByRole("button", { name: "Verify" }).click();
      assert.match(await shown(page), /Not checked\s+Paste the operator's key/);
      await page.fill("#key", key);
      await page.fill("#url", `${UNDER_A_PATH}cards/hostile.html`);
      await page.press("#url", "Enter");
      assert((await shown(page)).includes(MARKUP));
      const faults = (await faultsOf(page, "verify.html")).filter((fault) => !fault.includes('<script type="module">'));
      assert.deepEqual(faults, []);

      await page.route("**/proofs/poor.json", (route) => route.fulfill({ path: named("good").file }));
      await page.fill("#url", `${UNDER_A_PATH}proofs/poor.json`);
      assert.equal(await page.innerText("#result"), "", "a verdict outlasted its input");
      await page.press("#url", "Enter");
      assert.match(await shown(page), /^Refused\s+The site answered with the proof of good/);

      const dataTransfer = await page.evaluateHandle(
        (text) => {
          const dropped = new DataTransfer();
          dropped.items.add(new File([text], "poor.json"));
          return dropped;
        },
        readFileSync(named("poor").file, "utf8"),
      );
      await page.dispatchEvent("#drop", "drop", { dataTransfer });
      assert.match(await shown(page), /^Verified[^]*8 of 100/);
    }));
}
