// The files that `--format html` prints, which the folder holds as `index.html` and others.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { UNDER_A_PATH, release, visit } from "./driver.js";
import { faultsOf } from "./inspect.js";

for (const width of [1280, 360]) {
  test(`every report is styled and passes at ${width} px, light and dark`, () =>
    visit(UNDER_A_PATH, { viewport: { width, height: 800 } }, async (page) => {
      const faults = [];
      for (const file of readdirSync(release)) {
        await page.goto(UNDER_A_PATH + file);
        assert.equal(await page.evaluate(() => getComputedStyle(document.body).display), "flex", file);
        faults.push(...(await faultsOf(page, file)));
      }
      assert.deepEqual(faults, []);
    }));
}
