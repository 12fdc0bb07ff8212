// Gives each command and snippet a Copy button. Without this, one click still selects the whole text.
"use strict";

document.querySelectorAll(".snippet").forEach((snippet) => {
  const code = /** @type {HTMLElement} */ (snippet.querySelector("code"));
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy", ariaLive: "polite" });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // Browsers offer the clipboard only over https and on localhost.
      getSelection()?.selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  snippet.append(button);
});
