// The Copy button beside a system prompt or a client's configuration.

import { toast } from "./page.js";

async function copy(block) {
  if (await navigator.clipboard?.writeText(block.textContent).then(() => true, () => false)) return true;
  // Pages without HTTPS have no clipboard API.
  getSelection().selectAllChildren(block);
  return document.execCommand("copy");
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy-snippet]");
  if (!button) return;
  if (await copy(button.parentElement.querySelector("pre"))) toast(button.closest("[data-copied]").dataset.copied, "ok");
  else toast(document.body.dataset.textFailed);
});
