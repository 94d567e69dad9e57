// What mouse and keyboard do in result tables and in a cell's side panel.

import { closePanel, headers, toast } from "./page.js";
import { sheetOf } from "./sheet.js";

const texts = document.body.dataset;
const panel = document.getElementById("panel-body");
// The table that the side panel belongs to, and whether its correction form is wanted.
let shown = null;
let correcting = false;
let typing;

const placeOf = (cell) => [cell.parentElement.dataset.row, cell.cellIndex, cell.parentElement.sectionRowIndex];

function cellUrl(sheet, cell) {
  // Match and file have no source of their own, and open the row's first cell.
  const index = cell.cellIndex > Number(sheet.find("table").dataset.columns) ? 0 : cell.cellIndex - 1;
  return `${sheet.url}cells/${cell.parentElement.dataset.row}/${index}/`;
}

function moveTo(sheet, cell) {
  sheet.current = placeOf(cell);
  cell.tabIndex = 0;
  cell.focus();
  sheet.settle();
}

function select(sheet, place) {
  if (shown) {
    shown.selected = null;
    shown.settle();
  }
  shown = sheet;
  if (!sheet) return;
  sheet.selected = place;
  sheet.settle();
}

function intoPanel(url) {
  // A newer click makes the last one's answer worthless.
  panel.setAttribute("hx-sync", "this:replace");
  return htmx.ajax("GET", url, { source: panel, target: panel }).catch(() => {});
}

async function open(sheet, cell, { correct = false } = {}) {
  moveTo(sheet, cell);
  select(sheet, placeOf(cell));
  correcting = correct;
  await intoPanel(cellUrl(sheet, cell));
  // The panel has made the table narrower.
  sheet.cellAt(sheet.selected)?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** Not through htmx, which would drop one of several quick verdicts. */
async function judge(sheet, cell, verdict) {
  moveTo(sheet, cell);
  const { row } = cell.parentElement.dataset;
  const request = { method: "POST", headers, body: new URLSearchParams({ verdict }) };
  const response = await fetch(cellUrl(sheet, cell), request).catch(() => null);
  if (!response?.ok) toast(response ? texts.textFailed : texts.textOffline);
  document.dispatchEvent(new Event("result:changed"));
  const selected = shown === sheet && sheet.selected?.[0] === row && sheet.cellAt(sheet.selected);
  if (selected) intoPanel(cellUrl(sheet, selected));
}

/** The page knows which rows stand above, as it may have sorted and filtered them. */
function offerBlock() {
  const button = panel.querySelector("[data-down-to]");
  if (!button || !shown) return;
  const keys = [...shown.find("tbody").querySelectorAll("tr.uncertain")].map((row) => row.dataset.row);
  const block = keys.slice(0, keys.indexOf(button.dataset.downTo) + 1);
  button.value = block.join(" ");
  button.querySelector("[data-count]").textContent = block.length;
  button.hidden = block.length < 2;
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

function clearFilters(sheet, selector) {
  for (const field of sheet.section.querySelectorAll(selector)) {
    field.value = "";
    if (sheet.query.has(field.name)) sheet.set(field.name, "");
  }
}

const actions = {
  toReview(sheet) {
    for (const list of sheet.section.querySelectorAll(".fold.warn")) list.open = true;
  },
  sort(sheet, { dataset: { sort } }) {
    const now = sheet.query.get("sort");
    sheet.set("sort", now === sort ? `-${sort}` : now === `-${sort}` ? "" : sort);
  },
  filters(sheet, button) {
    const on = sheet.section.classList.toggle("by-column");
    button.setAttribute("aria-pressed", on);
    if (on) sheet.find(".sheet-filters input").focus();
    else clearFilters(sheet, ".sheet-filters input");
  },
  clear: (sheet) => clearFilters(sheet, "input, select"),
  all: (sheet) => sheet.set("all", sheet.query.has("all") ? "" : "1"),
  more: (sheet) => sheet.more(),
  copy: (sheet) => sheet.copy(),
  verdict: (sheet, button) => judge(sheet, button.closest("td"), button.dataset.verdict),
  newRow(sheet) {
    select(sheet, null);
    const entry = sheet.current?.[0].split("-")[0] ?? "";
    intoPanel(`${sheet.url}new-row/?entry=${entry}${sheet.query.has("all") ? "&all=1" : ""}`);
  },
};

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-correct]")) return showCorrection(panel.querySelector(".evidence-form").hidden);
  const sheet = target.closest("[data-sheet]") && sheetOf(target);
  if (!sheet) return;
  const button = target.closest("button");
  const action = Object.keys(button?.dataset ?? {}).find((name) => name in actions);
  if (action) return actions[action](sheet, button);
  const cell = target.closest("tbody td");
  if (cell && (getSelection().isCollapsed || !cell.contains(getSelection().focusNode))) open(sheet, cell);
});

document.addEventListener("input", ({ target }) => {
  if (!target.closest("[data-sheet]")) return;
  const apply = () => sheetOf(target)?.set(target.name, target.value.trim());
  if (typing?.target === target) clearTimeout(typing.timer);
  typing = { target, timer: setTimeout(apply, target.matches("select") ? 0 : 250) };
});

function neighbour(sheet, cell, event) {
  const [rows, row] = [sheet.rows, cell.parentElement.sectionRowIndex];
  const far = event.ctrlKey || event.metaKey;
  const step = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-10, 0],
    PageDown: [10, 0],
    Home: [far ? -Infinity : 0, -Infinity],
    End: [far ? Infinity : 0, Infinity],
  }[event.key];
  if (!step) return null;
  const { cells } = rows[Math.max(0, Math.min(rows.length - 1, row + step[0]))];
  return cells[Math.max(1, Math.min(cells.length - 1, cell.cellIndex + step[1]))];
}

document.addEventListener("keydown", (event) => {
  const cell = event.target;
  if (!cell.matches?.("[data-sheet] tbody td") || event.altKey) return;
  const [sheet, plain] = [sheetOf(cell), !event.ctrlKey && !event.metaKey];
  const next = neighbour(sheet, cell, event);
  const verdict = plain && cell.parentElement.matches(".uncertain") && { "+": "confirm", "-": "reject" }[event.key];
  if (next) (shown === sheet && sheet.selected ? open : moveTo)(sheet, next);
  else if (event.key === "Enter" || event.key === " ") open(sheet, cell);
  else if (event.key === "F2") open(sheet, cell, { correct: true });
  else if (verdict) judge(sheet, cell, verdict);
  else return;
  event.preventDefault();
});

/** A cell's text as a spreadsheet must get it: a number stays one, and no text becomes a formula. */
function inert(cell) {
  const text = (cell.querySelector(".value") ?? cell).textContent.replace(/\s+/g, " ").trim();
  if (cell.matches(".number") && /^-?\d[\d.,'’ ]*$/.test(text)) return text.replaceAll(" ", "");
  return /^[\u200b-\u200f" ]*[=+\-@＝＋－＠]/.test(text) ? `'${text}` : text.replace(/^".*/, (all) => `"${all.replaceAll('"', '""')}"`);
}

document.addEventListener("copy", (event) => {
  const [selection, focused] = [getSelection(), document.activeElement];
  if (focused.matches("input, textarea")) return;
  let lines = focused.matches(".sheet tbody td") ? [[focused]] : [];
  if (!selection.isCollapsed) {
    const range = selection.getRangeAt(0);
    const touched = (node) => range.intersectsNode(node);
    const rows = [...document.querySelectorAll(".sheet tr:not(.sheet-filters)")].filter(touched);
    lines = rows.map((row) => [...row.cells].slice(1).filter((cell) => rows.length > 1 || touched(cell)));
    // A few words out of one cell are copied as they are.
    if (lines.flat().length === 1 && /^\s*[\p{L}\d]/u.test(selection.toString())) return;
  }
  if (!lines.length) return;
  event.preventDefault();
  event.clipboardData.setData("text/plain", lines.map((cells) => cells.map(inert).join("\t")).join("\n"));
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
    const cell = sheet.cellAt([added, 1]);
    if (cell) open(sheet, cell);
  } else if (panel.querySelector("[data-row-gone]")) {
    closePanel();
  } else if (panel.querySelector("[data-new-row-form]")) {
    (panel.querySelector("[aria-invalid], select:invalid") ?? panel.querySelector("[name=value-0]")).focus();
  } else if (!panel.querySelector(".evidence")) {
    select(null);
  } else if (correcting || panel.querySelector("[aria-invalid]")) {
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

const everySheet = () => [...document.querySelectorAll("[data-sheet]")].map(sheetOf);

/** The chat renders a table without the browser's request, and so without its region. */
function start(sheet) {
  if (sheet.started) return;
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
  if (!sheet || !(sheet.query.size || sheet.current || sheet.find(".table-frame")?.scrollTop)) return;
  event.preventDefault();
  sheet.refresh();
});
everySheet().forEach(start);
