// Corrects a cell in place. The field floats above the rows, so that others' changes cannot take it away.

import { element, post } from "../page.js";
import { formOf } from "./selection.js";
import { placeOf } from "./sheet.js";

/** A long text, a choice or a conflict needs the side panel's form. */
export function fitsInPlace(sheet, cell) {
  const header = sheet.find(`th[data-column="${cell.dataset.column}"]`);
  return "typed" in header.dataset && !cell.matches(".lengthy, .is-conflict, .is-redacted");
}

/** With `typed`, that text stands in the field instead of the value. */
export function edit(sheet, cell, typed) {
  if (sheet.find(".sheet-editor")) return;
  const place = placeOf(cell);
  const column = sheet.find(`th[data-column="${place.column}"]`).dataset.name;
  const before = cell.querySelector(".value").textContent;
  let { stamp } = cell.parentElement.dataset;
  const field = element("input", { value: typed ?? before, ariaLabel: column, autocomplete: "off", className: cell.matches(".number") ? "number" : "" });
  const fault = element("p", { className: "errorlist", role: "alert", hidden: true });
  const form = element("form", { className: "sheet-editor" }, field, fault);
  const listening = new AbortController();
  const { signal } = listening;

  function follow() {
    const box = sheet.cellAt(place)?.getBoundingClientRect();
    if (!box) return;
    const [frame, origin] = [sheet.frame.getBoundingClientRect(), sheet.section.getBoundingClientRect()];
    const top = Math.max(frame.top, Math.min(box.top, frame.bottom - box.height));
    Object.assign(form.style, { top: `${top - origin.top}px`, left: `${box.left - origin.left}px`, width: `${box.width}px` });
  }

  function close() {
    const focused = document.activeElement === field;
    listening.abort();
    form.remove();
    if (focused) (sheet.cellAt(place) ?? sheet.frame).focus({ preventScroll: true });
  }

  async function save() {
    if (field.readOnly) return;
    field.readOnly = true;
    const refusal = await post(`${sheet.url}correct/?${sheet.query}`, formOf({ row: place.row, column, stamp, value: field.value })).then(() => null, (error) => error);
    field.readOnly = false;
    document.dispatchEvent(new Event("result:changed"));
    if (!refusal) return close();
    await sheet.queue;
    // If the refusal has named somebody's change, a second Enter replaces it knowingly.
    stamp = sheet.rowOf(place.row)?.dataset.stamp ?? stamp;
    Object.assign(fault, { textContent: refusal.message, hidden: false });
    field.ariaInvalid = true;
  }

  form.addEventListener("submit", (event) => (event.preventDefault(), save()), { signal });
  field.addEventListener("keydown", (event) => event.key === "Escape" && (event.preventDefault(), close()), { signal });
  // As in a spreadsheet, leaving the cell saves it. Switching to another window does not.
  field.addEventListener("blur", () => document.hasFocus() && fault.hidden && (field.value === before ? close() : save()), { signal });
  sheet.frame.addEventListener("scroll", follow, { signal });
  sheet.section.addEventListener("sheet:loaded", follow, { signal });
  const observer = new ResizeObserver(follow);
  observer.observe(sheet.frame);
  signal.addEventListener("abort", () => observer.disconnect());
  sheet.section.append(form);
  follow();
  field.focus({ preventScroll: true });
  if (typed === undefined) field.select();
}
