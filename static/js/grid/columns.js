// The widths, order and visibility of a grid's columns, which this browser remembers for each table.

import { element } from "../page.js";
import { clamp } from "./row_window.js";

const [NARROWEST, WIDEST] = [56, 1200];
// To fit the frame, a column of text gives way down to the first width. Where that is not enough, to the second.
const [TIGHT, COMFORTABLE] = [170, 250];
// Until a growing table has this many rows, they say too little about its columns.
const ENOUGH_ROWS = 30;

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

export class Columns {
  constructor(section) {
    this.section = section;
    this.table = section.querySelector("table");
    this.key = `columns:${section.dataset.sheet}`;
    // By a column's `data-id`, a hash of its name, so that the storage holds nothing of the table.
    this.chosen = { widths: {}, order: [], hidden: [], wrap: null, ...stored(this.key) };
    this.fitted = {};
    this.narrowed = {};
  }

  /** The header cells, in the order in which they are shown. */
  get all() {
    const rank = ({ dataset }) => {
      const place = this.chosen.order.indexOf(dataset.id);
      return place < 0 ? this.chosen.order.length + Number(dataset.position) : place;
    };
    return [...this.table.querySelectorAll("th[data-id]")].sort((one, other) => rank(one) - rank(other));
  }

  get shown() {
    const shown = this.all.filter(({ dataset }) => !this.chosen.hidden.includes(dataset.id));
    return shown.length ? shown : this.all;
  }

  widthOf({ dataset: { id } }) {
    return this.chosen.widths[id] ?? Math.min(this.fitted[id] ?? COMFORTABLE, this.narrowed[id] ?? Infinity);
  }

  /** Applies the choices to whatever the server has sent since. */
  arrange({ refit = false } = {}) {
    const [all, shown] = [this.all, this.shown];
    const keys = all.map(({ dataset }) => dataset.column);
    const visible = shown.map(({ dataset }) => dataset.column);
    const layout = `${keys} ${visible}`;
    for (const row of this.table.rows) {
      if (row.layout === layout) continue;
      row.layout = layout;
      const cells = new Map([...row.cells].map((cell) => [cell.dataset.column, cell]));
      keys.forEach((key, index) => {
        const cell = cells.get(key);
        if (!cell) return;
        if (row.cells[index + 1] !== cell) row.insertBefore(cell, row.cells[index + 1]);
        cell.hidden = !visible.includes(key);
        cell.classList.toggle("name", key === visible[0]);
      });
    }
    const rows = this.table.tBodies[0].rows.length;
    const known = shown.every(({ dataset }) => dataset.id in this.fitted);
    if (refit || !known || (this.measuredRows < ENOUGH_ROWS && rows > this.measuredRows)) this.fit(shown, rows);
    this.size();
    if (this.widenFigures(shown)) this.size();
    this.list(all, shown);
  }

  fit(shown, rows) {
    const room = this.table.closest(".table-frame").clientWidth;
    if (!room) return;
    this.measuredRows = rows;
    const long = this.table.querySelectorAll("tbody tr:has(.lengthy)").length;
    this.section.classList.toggle("wrapped", this.chosen.wrap ?? long > rows / 5);
    this.table.classList.add("measuring");
    for (const header of shown) header.style.width = "";
    for (const header of shown) this.fitted[header.dataset.id] = Math.ceil(header.getBoundingClientRect().width) + 1;
    const spare = room - this.table.rows[0].cells[0].offsetWidth - sum(shown.map((header) => this.widthOf(header)));
    this.table.classList.remove("measuring");
    const texts = shown.filter((header) => !header.matches(".number, [data-column=match]") && !(header.dataset.id in this.chosen.widths));
    const shares = texts.map((header) => Math.max(0, this.widthOf(header) - (spare < 0 ? TIGHT : 0)));
    const fits = spare + sum(shares) >= 0;
    texts.forEach(({ dataset: { id } }, index) => {
      if (fits) this.fitted[id] += Math.floor(shares[index] * Math.min(spare / (sum(shares) || 1), 0.6));
      else if (!this.section.matches(".wrapped")) this.fitted[id] = Math.min(this.fitted[id], COMFORTABLE);
    });
    // The first column stays in view, and must leave room for the others.
    const name = shown[0].dataset.id;
    this.fitted[name] = Math.min(this.fitted[name], Math.floor(Math.max(room * (this.section.matches(".wrapped") ? 0.18 : 0.36), 110)));
  }

  /** A number that has lost digits would be read wrongly. */
  widenFigures(shown) {
    let widened = false;
    for (const header of shown.filter((each) => each.matches(".number") && !(each.dataset.id in this.chosen.widths))) {
      const boxes = this.table.querySelectorAll(`td.number[data-column="${header.dataset.column}"] > div`);
      const missing = Math.max(0, ...[...boxes].map((box) => box.scrollWidth - box.clientWidth));
      if (missing) this.fitted[header.dataset.id] = this.widthOf(header) + missing + 2;
      widened ||= missing > 0;
    }
    return widened;
  }

  size() {
    const shown = this.shown;
    // The last column takes what is left of the frame.
    for (const header of shown) header.style.width = header === shown.at(-1) ? "" : `${this.widthOf(header)}px`;
    this.table.style.width = `calc(var(--marks) + ${sum(shown.map((header) => this.widthOf(header)))}px)`;
  }

  /** Where the first column would leave the others no room, as beside the panel, it narrows or scrolls with them. */
  pinName() {
    const [name] = this.shown;
    const room = Math.floor(this.table.closest(".table-frame").clientWidth * 0.66) - this.table.rows[0].cells[0].offsetWidth;
    const before = this.widthOf(name);
    this.narrowed = room >= TIGHT ? { [name.dataset.id]: room } : {};
    if (this.widthOf(name) !== before) this.size();
    this.section.classList.toggle("name-unpinned", this.widthOf(name) > room);
  }

  list(all, shown) {
    const list = this.section.querySelector("[data-column-list]");
    const names = JSON.stringify(all.map(({ dataset }) => dataset.name));
    if (names !== this.listed) {
      this.listed = names;
      list.replaceChildren(...all.map(({ dataset }) => element("label", {}, element("input", { type: "checkbox", value: dataset.id }), dataset.name)));
    }
    list.querySelectorAll("input").forEach((box, index) => {
      box.checked = shown.includes(all[index]);
      box.disabled = box.checked && shown.length === 1;
    });
    this.section.querySelector("[data-wrap]").checked = this.section.matches(".wrapped");
  }

  change(choices, { refit = false } = {}) {
    Object.assign(this.chosen, choices);
    try {
      localStorage.setItem(this.key, JSON.stringify(this.chosen));
    } catch {
      // Without storage, the choice holds until the page is left.
    }
    this.arrange({ refit });
    this.section.dispatchEvent(new Event("columns:changed"));
  }

  resize(header, width) {
    this.change({ widths: { ...this.chosen.widths, [header.dataset.id]: clamp(Math.round(width), NARROWEST, WIDEST) } });
  }

  show(id, visible) {
    this.change({ hidden: [...this.chosen.hidden.filter((each) => each !== id), ...(visible ? [] : [id])] });
  }

  /** Puts a column in another's place. */
  move(header, other) {
    if (!other || other === header) return;
    const order = this.all.map(({ dataset }) => dataset.id);
    const to = order.indexOf(other.dataset.id);
    order.splice(to, 0, ...order.splice(order.indexOf(header.dataset.id), 1));
    this.change({ order });
  }

  step(header, by) {
    this.move(header, this.shown[this.shown.indexOf(header) + by]);
  }

  reset() {
    this.change({ widths: {}, order: [], hidden: [], wrap: null }, { refit: true });
  }
}
