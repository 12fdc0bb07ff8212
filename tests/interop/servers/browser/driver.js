// Opens the release that the command line names in the chromium on PATH. Every visit fails on a request that leaves the
// site, a missing file, a console error or a dialog.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import http from "node:http";
import path from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const SUB_PATH = "/some/where/";
const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml" };
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];

export const release = path.resolve(process.argv[2]);

const executablePath = process.env.PATH.split(path.delimiter)
  .map((folder) => path.join(folder, "chromium"))
  .find(existsSync);
assert(executablePath, "chromium is not on PATH; install it and run this again");
const browser = await chromium.launch({ executablePath, args: [...QUIET, "--disable-gpu", "--no-first-run"] });

/** Each file that the server has sent, with its size. */
export const served = [];

const server = http.createServer(async (request, response) => {
  const { pathname } = new URL(request.url, "http://127.0.0.1");
  const file = pathname.slice(SUB_PATH.length) || "index.html";
  const body = pathname.startsWith(SUB_PATH) && (await readFile(path.join(release, file)).catch(() => undefined));
  if (!body) return response.writeHead(404).end();
  served.push({ file, bytes: body.length });
  response.writeHead(200, { "Content-Type": TYPES[path.extname(file)] ?? "text/plain" }).end(body);
});
await once(server.listen(0, "127.0.0.1"), "listening");

export const FROM_DISK = `${pathToFileURL(release)}/`;
export const UNDER_A_PATH = `http://127.0.0.1:${server.address().port}${SUB_PATH}`;

after(async () => {
  await browser.close();
  server.close();
});

/** Opens the index of the site at `base` in a new context with these options, and hands the page to `act`. */
export async function visit(base, options, act) {
  const context = await browser.newContext(options);
  const faults = [];
  await context.route(
    (url) => !url.href.startsWith(base),
    (route) => {
      faults.push(`a request left the site: ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  // With `mayBeRefused`, a page may itself be an error, such as a form that was refused.
  const errorPages = new Set();
  page.on("response", (response) => response.request().isNavigationRequest() && options.mayBeRefused && errorPages.add(response.url()));
  const isOfThePage = (message) => message.text().startsWith("Failed to load") && errorPages.has(message.location().url);
  page.on("console", (message) => message.type() === "error" && !isOfThePage(message) && faults.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => faults.push(`script: ${error}`));
  page.on("dialog", (dialog) => {
    faults.push(`a dialog opened: ${dialog.message()}`);
    return dialog.dismiss();
  });
  try {
    await page.goto(`${base}index.html`);
    await act(page);
    assert.deepEqual(faults, []);
  } finally {
    await context.close();
  }
}

/** The slugs of the index's rows, in order. */
export function slugs(page) {
  return page.locator("#rows a").evaluateAll((links) => links.map((link) => link.href.match(/([^/]+)\.html$/)[1]));
}

/** Waits for the script to have drawn the rows once. From then on it redraws within the event that changes a field. */
export function drawn(page) {
  return page.getByRole("status").filter({ hasText: /^[\d,]+ of |^No card/ }).waitFor();
}
