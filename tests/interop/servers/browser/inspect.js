// What must hold on any page, with everything on it unfolded.

import axe from "axe-core";

export const MARKUP = `"></option></title><img src=x onerror=alert(1)><script>alert(2)</script>`;

/** What is wrong with the open page, in light and in dark. */
export async function faultsOf(page, name) {
  // A click returns before the new page has its styles.
  await page.waitForLoadState();
  const faults = (await page.evaluate(unfoldAndInspect)).map((fault) => `${name}: ${fault}`);
  await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    faults.push(...(await page.evaluate(findings)).map((fault) => `${name}, ${colorScheme}: ${fault}`));
  }
  return faults;
}

function unfoldAndInspect() {
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  const { scrollWidth, clientWidth } = document.documentElement;
  const own = ["list", "cards", "board", "ranks", "search", "copy"].map((name) => `[src$='${name}.js']`);
  const injected = document.querySelectorAll(`[onerror], script:not(${own}, head > [type='application/ld+json'])`);
  return [
    ...(scrollWidth > clientWidth ? [`it is ${scrollWidth} px wide`] : []),
    ...[...injected].map((element) => `text became markup: ${element.outerHTML}`),
    ...[...document.links].filter((link) => !/^https?:$/.test(link.protocol)).map((link) => `it links to ${link.href}`),
  ];
}

async function findings() {
  const { violations } = await window.axe.run({ resultTypes: ["violations"], preload: false });
  return violations.map(({ id, nodes }) => `${id} at ${nodes[0].target}: ${nodes[0].failureSummary}`);
}
