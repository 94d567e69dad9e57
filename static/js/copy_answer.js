// Copies an answer as it is shown, with its citations and sources.

import { toClipboard } from "./grid/clipboard.js";
import { element, toast } from "./page.js";

function textOf(parts) {
  // Only what is laid out has line breaks in its innerText.
  const copy = element("div", { className: "visually-hidden" }, ...parts.map((part) => part.cloneNode(true)));
  for (const citation of copy.querySelectorAll(".citation")) citation.replaceWith(`[${citation.textContent}]`);
  document.body.append(copy);
  const text = copy.innerText.trim();
  copy.remove();
  return text;
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy-answer]");
  if (!button) return;
  const turn = button.closest(".turn");
  // A table has more rows than the page holds, and copying them is audited.
  const table = turn.querySelector("[data-copy]");
  if (table && !turn.querySelector(".prose")) return table.click();
  const parts = [...turn.querySelectorAll(".prose, .sources")].filter((part) => part.checkVisibility());
  try {
    await toClipboard(Promise.resolve(textOf(parts.length ? parts : [...turn.querySelectorAll(".outcome, .result")])));
    toast(button.dataset.textDone, "success");
  } catch {
    toast(document.body.dataset.textFailed);
  }
});
