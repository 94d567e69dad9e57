// The search page: the filter's rows, and opening a hit beside the list.

const form = document.getElementById("search");
const conditions = document.getElementById("conditions");
let keysOf = null;

function searchAgain() {
  if (form.elements.q.value.trim()) htmx.trigger(form, "search-again");
}

function markOpen(hit) {
  document.querySelector(".hit[aria-current]")?.removeAttribute("aria-current");
  hit?.setAttribute("aria-current", "true");
}

form.addEventListener("change", ({ target }) => {
  if (target.matches("[data-search-again]")) searchAgain();
});
form.addEventListener("click", ({ target }) => {
  if (target.closest("[data-add-condition]")) {
    conditions.append(document.getElementById("condition").content.cloneNode(true));
    conditions.lastElementChild.querySelector("input").focus();
  } else if (target.closest("[data-remove-condition]")) {
    target.closest(".condition").remove();
    form.querySelector("[data-add-condition]").focus();
    searchAgain();
  }
});
conditions.addEventListener("focusin", () => {
  if (keysOf === form.elements.collection.value) return;
  keysOf = form.elements.collection.value;
  htmx.trigger("#keys", "keys-wanted");
});

document.getElementById("hits").addEventListener("click", (event) => {
  const hit = event.target.closest(".hit");
  // The link still opens in a new tab, and the text can still be selected.
  const selecting = !event.target.closest("a") && !getSelection().isCollapsed;
  if (!hit || selecting || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const link = hit.querySelector("[data-passage]");
  markOpen(hit);
  htmx.ajax("GET", link.href, { source: link, target: "#panel-body" });
});
document.addEventListener("panel:closed", () => markOpen(null));
