// One table in the page. The server sorts, filters and sums; this fetches the rows that are in view.

import { headers, toast } from "../page.js";
import { Columns } from "./columns.js";
import { RowWindow, clamp, lineOf } from "./row_window.js";
import { Selection } from "./selection.js";

const texts = document.body.dataset;
const sheets = new WeakMap();

export function sheetOf(element) {
  const section = element.closest("[data-sheet]") ?? element.querySelector("[data-sheet]");
  if (section && !sheets.has(section)) sheets.set(section, new Sheet(section));
  return sheets.get(section);
}

export const placeOf = (cell) => ({ row: cell.parentElement.dataset.row, line: lineOf(cell.parentElement), column: cell.dataset.column });
export const cellIn = (row, column) => row?.querySelector(`td[data-column="${column}"]:not([hidden])`) ?? row?.querySelector("td.name");

class Sheet {
  constructor(section) {
    this.section = section;
    this.url = section.dataset.sheet;
    this.query = new URLSearchParams(section.dataset.query);
    this.revision = Number(section.dataset.revision);
    this.served = new Map([...section.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part.outerHTML]));
    // The places of the cell that the keyboard is on, and of the one whose source is open.
    this.current = null;
    this.opened = null;
    this.queue = Promise.resolve();
    this.frame = this.find(".table-frame");
    // An answer that has begun no table has only its summary.
    if (this.frame) this.start();
  }

  start() {
    this.window = new RowWindow(this.frame);
    this.columns = new Columns(this.section);
    this.selection = new Selection(this);
    this.section.classList.add("windowed");
    this.columns.arrange();
    this.window.measure();
    this.settle();
    const follow = () => {
      this.window.place();
      if (this.window.lacking) this.refresh({ bare: true });
    };
    const remeasure = () => {
      this.columns.pinName();
      this.window.measure();
      follow();
    };
    this.frame.addEventListener("scroll", follow, { passive: true });
    this.section.addEventListener("columns:changed", () => (remeasure(), this.settle()));
    const observer = new ResizeObserver(() => requestAnimationFrame(remeasure));
    for (const part of [this.frame, this.find("thead")]) observer.observe(part);
  }

  find(selector) {
    return this.section.querySelector(selector);
  }

  get mayReview() {
    return "mayReview" in this.section.dataset;
  }

  rowOf(key) {
    return this.find(`[data-row="${key}"]`);
  }

  cellAt(place) {
    return place && cellIn(this.rowOf(place.row), place.column);
  }

  /** Changes the sorting or filters. An empty value removes one. */
  set(values) {
    for (const [name, value] of Object.entries(values)) {
      if (value) this.query.set(name, value);
      else this.query.delete(name);
      const field = this.find(`[data-filter][name="${name}"]`);
      if (field && field.value.trim() !== value) field.value = value;
    }
    // An action must not reach rows that a filter has hidden.
    if (Object.keys(values).some((name) => name !== "sort")) this.selection.clear();
    this.section.setAttribute("aria-busy", "true");
    this.fromTop = true;
    this.section.dispatchEvent(new Event("sheet:arranged"));
    return this.refresh({ bare: true });
  }

  /** One request at a time; wishes that come while one waits are merged into it. */
  refresh({ gently = false, bare = false } = {}) {
    this.wantsSummary ||= !bare;
    if (!gently) this.hurry?.();
    if (this.waiting) return this.queue;
    this.waiting = true;
    this.queue = this.queue.then(() => this.load(gently)).catch(reportError);
    return this.queue;
  }

  async load(gently) {
    const rest = gently && !this.fromTop ? (this.restUntil ?? 0) - performance.now() : 0;
    if (rest > 0) await new Promise((resolve) => setTimeout((this.hurry = resolve), rest));
    const [fromTop, began] = [this.fromTop, performance.now()];
    const wish = { first: fromTop ? 0 : (this.window?.wanted ?? 0), ...(this.wantsSummary ? {} : { bare: 1 }) };
    if (gently && !fromTop) wish.gently = 1;
    if (this.window && !fromTop && !(this.window.short && this.window.covered)) wish.count = this.window.size;
    this.waiting = this.fromTop = this.wantsSummary = false;
    const fresh = await this.fetch(wish, gently);
    if (fresh) this.adopt(fresh, fromTop);
    if (!this.fromTop) this.section.removeAttribute("aria-busy");
    // A large table that is still growing must leave the server time for its work.
    this.restUntil = performance.now() + clamp(10 * (performance.now() - began), 1000, 10000);
  }

  async fetch(more, quietly = false) {
    const query = new URLSearchParams([...this.query, ...Object.entries(more)]);
    const response = await fetch(`${this.section.dataset.rows}?${query}`, { headers }).catch(() => null);
    // Signed out, or no longer allowed: the page that then loads says so.
    if (response?.redirected || [403, 404].includes(response?.status)) return location.reload();
    if (!response?.ok) return quietly ? null : toast(response ? texts.textFailed : texts.textOffline);
    const template = document.createElement("template");
    template.innerHTML = await response.text();
    return template.content.querySelector("[data-sheet]");
  }

  adopt(fresh, fromTop) {
    if (fresh.dataset.role !== this.section.dataset.role) return location.reload();
    const focused = this.section.contains(document.activeElement) ? document.activeElement : null;
    const body = this.window && fresh.querySelector("tbody");
    this.revision = Number(fresh.dataset.revision ?? this.revision);
    if (body) this.followColumns(fresh);
    const adoptParts = () => fresh.querySelectorAll("[data-part]").forEach((part) => this.adoptPart(part));
    if (!body) return adoptParts();
    const arrange = () => (adoptParts(), this.columns.arrange());
    this.window.adopt(body, { stay: !fromTop, arrange });
    if (fromTop) this.window.top = 0;
    this.settle();
    if (focused && (!focused.isConnected || focused === this.frame)) this.refocus(focused);
    this.section.dispatchEvent(new Event("sheet:loaded", { bubbles: true }));
    if (this.window.lacking) this.refresh({ bare: true });
  }

  adoptPart(part) {
    const name = part.dataset.part;
    const old = this.find(`[data-part="${name}"]`);
    if (!old) return;
    if ("stays" in part.dataset) return void (old.hidden = part.hidden);
    const html = part.outerHTML;
    const typing = name === "filters" && old.dataset.columns === part.dataset.columns;
    if (this.served.get(name) === html || typing) return;
    this.served.set(name, html);
    const open = new Set([...old.querySelectorAll("details[open] > summary")].map((each) => each.textContent));
    for (const each of part.querySelectorAll("summary")) each.parentElement.open = open.has(each.textContent) || each.parentElement.matches("[data-opens]");
    // A copy, since the parts inside it are still to be visited.
    const copy = document.importNode(part, true);
    old.replaceWith(copy);
    htmx.process(copy);
    if (name === "summary") copy.dispatchEvent(new CustomEvent("result:shown", { bubbles: true }));
  }

  /** Sorting and filters name a column by its position, which changes when somebody removes an earlier one. */
  followColumns(fresh) {
    const now = (key) => fresh.querySelector(`th[data-id="${this.find(`th[data-column="${key}"]`)?.dataset.id}"]`)?.dataset.column;
    const [, sign, sorted] = this.query.get("sort")?.match(/^(-?)(\d+)$/) ?? [];
    const moved = [...this.query].filter(([name]) => /^f-\d+$/.test(name) && now(name.slice(2)) !== name.slice(2));
    const values = Object.fromEntries(moved.map(([name]) => [name, ""]));
    for (const [name, text] of moved) if (now(name.slice(2))) values[`f-${now(name.slice(2))}`] = text;
    if (sorted && now(sorted) !== sorted) values.sort = now(sorted) ? sign + now(sorted) : "";
    if (Object.keys(values).length) queueMicrotask(() => this.set(values));
  }

  refocus(before) {
    const mark = ["sort", "only", "menu"].find((name) => name in before.dataset);
    const twin = mark ? `[data-${mark}="${before.dataset[mark]}"]` : before.name && `[name="${before.name}"]`;
    // While the cell is scrolled out of the window, the frame takes the keys for it.
    ((twin && this.find(twin)) || this.cellAt(this.current) || this.frame).focus({ preventScroll: true });
  }

  /** Puts back what the server does not know: the tab stop, the open cell and the selected rows. */
  settle() {
    for (const cell of this.section.querySelectorAll("td[tabindex], td.opened")) {
      if (cell !== document.activeElement) cell.removeAttribute("tabindex");
      cell.classList.remove("opened");
    }
    if (this.current) {
      // If a filter has taken the row, the one that moved up into its line follows.
      const heir = this.rowOf(this.current.row) ?? this.window.rowAt(Math.min(this.current.line, this.window.total - 1));
      if (heir) this.current = placeOf(cellIn(heir, this.current.column));
    }
    const stop = this.cellAt(this.current) ?? cellIn(this.window.rowAt(this.window.visible[0]) ?? this.window.rows[0]);
    stop?.setAttribute("tabindex", "0");
    this.cellAt(this.opened)?.classList.add("opened");
    this.selection.show();
  }

  /** Scrolls to a line, and gives its row once that is in the page. */
  async reach(line) {
    this.window.reveal(line);
    if (!this.window.rowAt(line)) await this.refresh({ bare: true });
    return this.window.rowAt(line);
  }

  moveTo(cell) {
    this.current = placeOf(cell);
    cell.tabIndex = 0;
    cell.focus({ preventScroll: true });
    this.reveal(cell);
    this.settle();
  }

  reveal(cell) {
    this.window.reveal(lineOf(cell.parentElement));
    const pinned = cell.parentElement.querySelector(this.section.matches(".name-unpinned") ? "th" : ".name");
    if (cell !== pinned) {
      const box = cell.getBoundingClientRect();
      const covered = pinned.getBoundingClientRect().right - box.left;
      const beyond = box.right - this.frame.getBoundingClientRect().left - this.frame.clientWidth;
      this.frame.scrollLeft += covered > 0 ? -covered : clamp(beyond, 0, -covered);
    }
  }
}
