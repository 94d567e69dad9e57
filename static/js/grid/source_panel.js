// The side panel with a cell's source, and how it stays in step with the grid.

import { closePanel } from "../page.js";
import { placeOf } from "./sheet.js";

const panel = document.getElementById("panel-body");
// The table that the side panel belongs to, whether its correction form is wanted, and the row as it was shown.
let shown = null;
let correcting = false;
let shownAs = null;

const versionOf = (row) => row && `${row.dataset.stamp} ${row.dataset.comments}`;

function cellUrl(sheet, { row, column }) {
  // Match and file have no source of their own, and open the row's first cell.
  return `${sheet.url}cells/${row}/${Number(column) || 0}/`;
}

function select(sheet, place) {
  if (shown) {
    shown.opened = null;
    shown.settle();
  }
  shown = sheet;
  if (!sheet) return;
  sheet.opened = place;
  sheet.settle();
}

function intoPanel(url) {
  // Of the cells that were passed while one was loading, only the last matters.
  panel.setAttribute("hx-sync", "this:queue last");
  return htmx.ajax("GET", url, { source: panel, target: panel }).catch(() => {});
}

export async function open(sheet, cell, { correct = false } = {}) {
  const place = placeOf(cell);
  sheet.moveTo(cell);
  select(sheet, place);
  correcting = correct;
  shownAs = versionOf(cell.parentElement);
  await intoPanel(cellUrl(sheet, place));
  // The panel has made the table narrower.
  if (sheet.opened === place && sheet.cellAt(place)) sheet.reveal(sheet.cellAt(place));
}

export function openNewRow(sheet) {
  select(sheet, null);
  const entry = sheet.current?.row.split("-")[0] ?? "";
  intoPanel(`${sheet.url}new-row/?entry=${entry}${sheet.query.has("all") ? "&all=1" : ""}`);
}

/** The page knows which rows stand above, as it may have sorted and filtered them. */
function offerBlock() {
  const button = panel.querySelector("[data-down-to]");
  if (!button || !shown) return;
  const keys = [...shown.find("tbody").querySelectorAll("tr.uncertain")].map((row) => row.dataset.row);
  const block = keys.slice(0, keys.indexOf(button.dataset.downTo) + 1);
  button.value = block.join(" ");
  button.querySelector("[data-count]").textContent = block.length;
  // Rows above the window are not known here. Selecting them does the same.
  button.hidden = block.length < 2 || shown.window.first > 0;
}

panel.addEventListener("htmx:afterSwap", offerBlock);
// The table may have been sorted or filtered since the panel was opened.
for (const type of ["pointerover", "focusin"]) panel.addEventListener(type, offerBlock);

function showCorrection(wanted) {
  const form = panel.querySelector(".evidence-form");
  if (!form) return;
  form.hidden = !wanted;
  panel.querySelector("[data-correct]").setAttribute("aria-expanded", wanted);
  if (!wanted) return;
  form.elements.value.focus();
  form.elements.value.select?.();
}

panel.addEventListener("click", ({ target }) => {
  if (target.closest("[data-correct]")) showCorrection(panel.querySelector(".evidence-form").hidden);
});

function isInUse() {
  const fields = [...panel.querySelectorAll("input:not([type=hidden]), textarea, select")];
  const typedIn = (field) => field === document.activeElement || ("defaultValue" in field && field.value !== field.defaultValue);
  return fields.some(typedIn) || panel.querySelector("[role=alert]");
}

// The panel follows changes to its row, unless somebody is typing in it, or it has made the change itself.
document.addEventListener("sheet:loaded", ({ target }) => {
  const version = target === shown?.section && shown.opened && versionOf(shown.rowOf(shown.opened.row));
  if (!version || version === shownAs || isInUse()) return;
  if (shownAs) intoPanel(cellUrl(shown, shown.opened));
  shownAs = version;
});
panel.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.requestConfig.verb === "post") shownAs = null;
});

// The answer to an edit must not cover a cell that was opened meanwhile.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target === panel && !detail.requestConfig.elt.isConnected) detail.shouldSwap = false;
}, true);
document.addEventListener("htmx:afterSettle", async ({ target }) => {
  if (target !== panel) return;
  const added = panel.querySelector("[data-added-row]")?.dataset.addedRow;
  if (added && shown) {
    const sheet = shown;
    await sheet.refresh();
    const cell = sheet.cellAt({ row: added });
    if (cell) open(sheet, cell);
  } else if (panel.querySelector("[data-row-gone]")) {
    closePanel();
  } else if (panel.querySelector("[data-new-row-form]")) {
    (panel.querySelector("[aria-invalid], select:invalid") ?? panel.querySelector("[name=value-0]")).focus();
  } else if (!panel.querySelector(".evidence")) {
    select(null);
  } else if (correcting || panel.querySelector(".evidence-form [aria-invalid]")) {
    correcting = false;
    showCorrection(true);
  } else if (document.activeElement === document.body) {
    // The button that was pressed has been replaced.
    shown?.cellAt(shown.current)?.focus({ preventScroll: true });
  }
});
document.addEventListener("panel:closed", () => {
  const cell = shown?.cellAt(shown.current);
  select(null);
  requestAnimationFrame(() => cell?.focus({ preventScroll: true }));
});
