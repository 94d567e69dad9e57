// What mouse and keyboard do in a table, in the chat and on a saved table's page.

import { copyRows } from "./grid/clipboard.js";
import { edit, fitsInPlace } from "./grid/editor.js";
import { headerActions } from "./grid/header.js";
import { Review } from "./grid/review_mode.js";
import { clamp } from "./grid/row_window.js";
import { decide, naming } from "./grid/selection.js";
import { cellIn, sheetOf } from "./grid/sheet.js";
import { open, openNewRow } from "./grid/source_panel.js";
import { toast } from "./page.js";

// Shorter than the pause between two keys would send a request for each.
const TYPING_MS = 120;
let typing;

function clearFilters(sheet, selector) {
  sheet.set(Object.fromEntries([...sheet.section.querySelectorAll(selector)].map(({ name }) => [name, ""])));
}

/** Resolves to the fields of one of the sheet's dialogs, or to null if it is cancelled. */
function ask(sheet, name) {
  const dialog = sheet.find(`dialog[data-asks="${name}"]`);
  const form = dialog.querySelector("form");
  form.reset();
  dialog.returnValue = "";
  dialog.showModal();
  dialog.dispatchEvent(new Event("opened"));
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue ? Object.fromEntries(new FormData(form)) : null), { once: true });
  });
}

/** On the selected rows, else on the given one. */
async function act(sheet, action, row, { asking = true } = {}) {
  // Before the dialog, so that a change that arrives while it is open is noticed.
  const named = row && naming([row]);
  const selected = sheet.selection.count && sheet.selection.fields;
  const given = asking && sheet.find(`dialog[data-asks="${action}"]`) ? await ask(sheet, action) : {};
  if (!given) return;
  if (selected && asking) return sheet.selection.decide({ action, ...selected, ...given });
  if (sheet.review && row) return sheet.review.decide({ action, ...named, ...given }, row);
  if (row) return decide(sheet, { action, ...named, ...given }, { quietly: true });
}

const currentRow = (sheet) => sheet.current && sheet.rowOf(sheet.current.row);

const actions = {
  ...headerActions,
  toReview(sheet) {
    for (const list of sheet.section.querySelectorAll(".fold.warn")) list.open = true;
  },
  filters(sheet, button) {
    const on = sheet.section.classList.toggle("by-column");
    button.ariaPressed = on;
    if (on) sheet.find(".sheet-filters .name input").focus();
    else clearFilters(sheet, ".sheet-filters input");
  },
  clear: (sheet) => clearFilters(sheet, "[data-filter]"),
  only: (sheet, { dataset: { only } }) => sheet.set({ only: sheet.query.get("only") === only ? "" : only }),
  all: (sheet) => sheet.set({ all: sheet.query.has("all") ? "" : "1" }),
  copy: copyRows,
  newRow: openNewRow,
  verdict: (sheet, button) => act(sheet, button.dataset.verdict, button.closest("tr"), { asking: false }),
  act: (sheet, button) => act(sheet, button.dataset.act, currentRow(sheet)),
  accept: async (sheet) => (await ask(sheet, "accept")) && decide(sheet, { action: "accept" }),
  selectAll: (sheet) => sheet.selection.clear({ all: true }),
  selectNone: (sheet) => sheet.selection.clear(),
  startReview: (sheet) => Review.start(sheet),
  skip: (sheet) => sheet.review.skip(),
  endReview: (sheet) => sheet.review.end(),
};

function correct(sheet, cell) {
  if (!sheet.mayReview) return;
  if (fitsInPlace(sheet, cell)) edit(sheet, cell);
  else open(sheet, cell, { correct: true });
}

document.addEventListener("click", ({ target, shiftKey, detail }) => {
  const sheet = target.closest("[data-sheet]") && sheetOf(target);
  if (!sheet) return;
  const button = target.closest("button");
  const action = Object.keys(button?.dataset ?? {}).find((name) => name in actions);
  if (action) return actions[action](sheet, button);
  if (target.matches("[data-pick-all]")) return sheet.selection.clear({ all: target.checked });
  const cell = target.closest("tbody :is(td, th)");
  if (cell?.matches("th") && sheet.mayReview) {
    const row = cell.parentElement;
    if (shiftKey) sheet.selection.extendTo(row);
    else sheet.selection.toggle(row);
    sheet.moveTo(cellIn(row, sheet.current?.column));
  } else if (cell?.matches("td") && detail === 2 && sheet.cellAt(sheet.current)) {
    // The first click has opened the panel, which may have moved another cell under the pointer.
    correct(sheet, sheet.cellAt(sheet.current));
  } else if (cell?.matches("td") && (getSelection().isCollapsed || !cell.contains(getSelection().focusNode))) {
    open(sheet, cell);
  }
});

document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-sheet] [data-filter]")) return;
  const apply = () => sheetOf(target)?.set({ [target.name]: target.value.trim() });
  if (typing?.target === target) clearTimeout(typing.timer);
  typing = { target, timer: setTimeout(apply, target.matches("select") ? 0 : TYPING_MS) };
});

function stepOf(sheet, { key, ctrlKey, metaKey }) {
  const [far, page] = [ctrlKey || metaKey, Math.max(1, Math.floor(sheet.window.view / sheet.window.height) - 1)];
  return {
    ArrowUp: [far ? -Infinity : -1, 0],
    ArrowDown: [far ? Infinity : 1, 0],
    ArrowLeft: [0, far ? -Infinity : -1],
    ArrowRight: [0, far ? Infinity : 1],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [far ? -Infinity : 0, -Infinity],
    End: [far ? Infinity : 0, Infinity],
  }[key];
}

async function walk(sheet, [down, right], { selecting }) {
  const keys = sheet.columns.shown.map(({ dataset }) => dataset.column);
  const column = keys[clamp(keys.indexOf(sheet.current.column) + right, 0, keys.length - 1)];
  if (selecting && !sheet.selection.count && currentRow(sheet)) sheet.selection.toggle(currentRow(sheet));
  const row = await sheet.reach(clamp(sheet.current.line + down, 0, sheet.window.total - 1));
  if (!row) return;
  if (sheet.opened) open(sheet, cellIn(row, column));
  else sheet.moveTo(cellIn(row, column));
  if (selecting) sheet.selection.extendTo(row);
}

/** What a key does, beside moving. */
function commandOf(sheet, cell, { key, ctrlKey, metaKey, repeat }) {
  const row = cell?.parentElement;
  if (ctrlKey || metaKey) return key === "a" && sheet.mayReview && (() => sheet.selection.clear({ all: true }));
  if (key === "Escape" && sheet.selection.count) return () => sheet.selection.clear();
  if (key === "Escape" && sheet.review) return () => sheet.review.end();
  if (!cell) return null;
  if (!sheet.mayReview) return ["Enter", " "].includes(key) && (() => open(sheet, cell));
  // A key that is held down must not decide on rows that nobody has seen.
  const check = () => repeat || act(sheet, "check", row);
  if (/^[\p{L}\p{N}]$/u.test(key)) return fitsInPlace(sheet, cell) && (() => edit(sheet, cell, key));
  return {
    Enter: sheet.review ? check : () => open(sheet, cell),
    " ": () => sheet.selection.toggle(row),
    F2: () => correct(sheet, cell),
    "+": check,
    "-": () => repeat || act(sheet, "reject", row),
  }[key];
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (!target.matches?.("[data-sheet] :is(tbody td, .table-frame)") || event.altKey) return;
  const sheet = sheetOf(target);
  if (target.matches("td") && target !== sheet.cellAt(sheet.current)) sheet.moveTo(target);
  if (!sheet.current) return;
  const step = stepOf(sheet, event);
  const command = step ? () => walk(sheet, step, { selecting: event.shiftKey && step[0] && sheet.mayReview }) : commandOf(sheet, sheet.cellAt(sheet.current), event);
  if (!command) return;
  event.preventDefault();
  command();
}, true);

// What is pasted waits in the cell's field, where it can be seen before it is saved.
document.addEventListener("paste", (event) => {
  const cell = document.activeElement.closest("[data-may-review] tbody td");
  const text = event.clipboardData.getData("text/plain").trim();
  if (!cell || !text) return;
  event.preventDefault();
  const sheet = sheetOf(cell);
  if (/[\t\n]/.test(text)) toast(sheet.selection.bar.dataset.textOneCell);
  else if (fitsInPlace(sheet, cell)) edit(sheet, cell, text);
  else correct(sheet, cell);
});

const everySheet = () => [...document.querySelectorAll("[data-sheet]")].map(sheetOf);

/** The chat renders a table without the browser's request, and so without its region. */
function start(sheet) {
  if (sheet.started || "saved" in sheet.section.dataset) return;
  sheet.started = true;
  const usual = { de: "de-DE", en: "en-US" }[sheet.section.dataset.locale];
  const regions = navigator.languages.filter((tag, index) => !index || tag.includes("-"));
  const other = regions.find((tag) => tag.startsWith(sheet.section.dataset.locale)) ?? usual;
  if (!/^(de|en)\b/.test(navigator.language) || (other.includes("-") && other !== usual)) sheet.refresh({ gently: true });
}

// An edit holds for a request's follow-ups too, which are other tables of this page.
document.addEventListener("result:changed", () => everySheet().reverse().forEach((sheet) => sheet.refresh()));
document.addEventListener("result:shown", () => everySheet().forEach(start));
document.addEventListener("result:progress", ({ target }) => sheetOf(target)?.refresh({ gently: true }));
document.addEventListener("result:ended", (event) => {
  const sheet = sheetOf(event.target);
  // Only a table that someone is working in is worth keeping.
  if (!sheet || !(sheet.query.size || sheet.current || sheet.frame?.scrollTop)) return;
  event.preventDefault();
  sheet.refresh();
});
everySheet().forEach(start);
