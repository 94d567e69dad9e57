// The rows that are selected in a grid, and the decisions on them.

import { fill, post, toast } from "../page.js";
import { lineOf } from "./row_window.js";

export const formOf = (fields) => Object.entries(fields).reduce((form, field) => (form.append(...field), form), new FormData());
const stampsOf = (rows) => rows.map(({ dataset }) => [dataset.row, dataset.stamp]);

/** Sends a decision, and resolves to whether it was taken. */
export async function decide(sheet, fields, { quietly = false } = {}) {
  try {
    const { done } = await post(`${sheet.url}decide/?${sheet.query}`, formOf(fields));
    if (!quietly) toast(done, "success");
    return true;
  } catch (error) {
    toast(error.message);
    return false;
  } finally {
    document.dispatchEvent(new Event("result:changed"));
  }
}

/** The fields that name rows, with the stamps that were seen, so that nobody's change is overwritten. */
export const naming = (rows) => ({ rows: JSON.stringify(Object.fromEntries(stampsOf(rows))) });

export class Selection {
  constructor(sheet) {
    this.sheet = sheet;
    this.bar = sheet.find(".sheet-selected");
    // Stamps by row key. With `all`, these are the rows that are not selected.
    this.rows = new Map();
    this.all = false;
  }

  get count() {
    return this.all ? Math.max(0, this.sheet.window.total - this.rows.size) : this.rows.size;
  }

  has(row) {
    return this.all !== this.rows.has(row.dataset.row);
  }

  put(rows, selected) {
    for (const [key, stamp] of stampsOf(rows)) {
      if (selected === this.all) this.rows.delete(key);
      else this.rows.set(key, stamp);
    }
    this.show();
  }

  toggle(row) {
    this.anchor = { key: row.dataset.row, line: lineOf(row) };
    this.put([row], !this.has(row));
  }

  /** Selects from the row that was last toggled, which may have left the window. */
  async extendTo(row) {
    const [from, to] = [this.anchor?.line ?? lineOf(row), lineOf(row)].sort((a, b) => a - b);
    let rows = this.sheet.window.rows;
    if (!this.sheet.window.rowAt(from) || !this.sheet.window.rowAt(to)) {
      const most = Number(this.bar.dataset.mostRows);
      if (to - from >= most) return toast(fill(this.bar.dataset.textTooMany, { count: most }));
      rows = [...((await this.sheet.fetch({ first: from, count: to - from + 1, bare: 1 }))?.querySelector("tbody").rows ?? [])];
    }
    this.put(rows.filter((each) => from <= lineOf(each) && lineOf(each) <= to), true);
  }

  clear({ all = false } = {}) {
    this.rows.clear();
    this.all = all;
    this.anchor = null;
    this.show();
  }

  show() {
    if (!this.bar) return;
    for (const row of this.sheet.window.rows) {
      if (row.dataset.row === this.anchor?.key) this.anchor.line = lineOf(row);
      const selected = this.has(row);
      if (row.ariaSelected === String(selected)) continue;
      row.ariaSelected = row.querySelector("[data-pick]").checked = selected;
    }
    const [count, box] = [this.count, this.sheet.find("[data-pick-all]")];
    box.checked = count > 0 && count >= this.sheet.window.total;
    box.indeterminate = count > 0 && !box.checked;
    this.bar.hidden = !count;
    this.bar.querySelector("[data-count]").textContent = fill(this.bar.dataset.textCount, { count: count.toLocaleString(this.sheet.section.dataset.locale) });
    this.bar.querySelector("[data-select-all]").hidden = box.checked;
  }

  get fields() {
    const rows = JSON.stringify(Object.fromEntries(this.rows));
    return this.all ? { rows, all_but: 1, total: this.sheet.window.total } : { rows };
  }

  async decide(fields) {
    const taken = await decide(this.sheet, fields);
    if (taken) return this.clear();
    // The refusal has named the change, so a second try is made in knowledge of it.
    await this.sheet.queue;
    if (!this.all) this.put(this.sheet.window.rows.filter((row) => this.has(row)), true);
  }
}
