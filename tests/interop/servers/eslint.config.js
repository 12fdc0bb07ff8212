import js from "@eslint/js";
import globals from "globals";

// The scripts of the site and of the verifier for JavaScript are linted from the top of the repository, and the rest from this folder.
const site = ["src/publish/site/assets/*.js"];

export default [
  js.configs.recommended,
  { ignores: site, languageOptions: { globals: globals.nodeBuiltin } },
  { files: site, languageOptions: { globals: globals.browser, sourceType: "script" } },
  { files: ["browser/*.js", "verifier/js/page/*.js"], languageOptions: { globals: globals.browser } },
];
