// Scrolls through any number of rows of equal height, of which only a window is in the page.

// Firefox drops the height of an element above 17 million pixels. A taller table scrolls faster instead.
const TALLEST = 8_000_000;
// The next window is fetched when the view comes this close to the edge of the present one.
const MARGIN = 25;

export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
export const lineOf = (row) => Number(row.dataset.line);

export class RowWindow {
  constructor(frame) {
    this.frame = frame;
    this.table = frame.querySelector("table");
    this.body = this.table.tBodies[0];
    this.size = Number(this.body.dataset.size);
    // Each row's HTML as the server sent it.
    this.served = new WeakMap(this.rows.map((row) => [row, row.outerHTML]));
    this.count(this.body);
  }

  count({ dataset }) {
    this.first = Number(dataset.first);
    this.total = Number(dataset.total);
    this.table.setAttribute("aria-rowcount", this.total + 1);
  }

  get rows() {
    return [...this.body.rows];
  }

  rowAt(line) {
    return this.body.rows[line - this.first];
  }

  /** How far the view has moved down the rows, in pixels. */
  get top() {
    return this.frame.scrollTop * this.speed;
  }

  set top(pixels) {
    this.frame.scrollTop = pixels / this.speed;
    this.place();
  }

  get visible() {
    return [Math.floor(this.top / this.height), Math.ceil((this.top + this.view) / this.height)];
  }

  measure() {
    this.height = this.body.rows[0]?.getBoundingClientRect().height || this.height || 36;
    const full = this.total * this.height;
    const room = Math.min(full, TALLEST);
    this.body.style.setProperty("--rest", `${Math.max(0, room - this.body.rows.length * this.height)}px`);
    const sums = getComputedStyle(this.table.tFoot).position === "sticky" ? this.table.tFoot.offsetHeight : 0;
    this.view = this.frame.clientHeight - this.table.tHead.offsetHeight - sums;
    this.speed = full > room ? (full - this.view) / (room - this.view) : 1;
    this.place();
  }

  place() {
    this.body.style.translate = `0 ${Math.round(this.first * this.height - this.top + this.frame.scrollTop)}px`;
  }

  get covered() {
    const [from, to] = this.visible;
    const end = this.first + this.body.rows.length;
    return (!this.first || from >= this.first + MARGIN) && (end >= this.total || to <= end - MARGIN);
  }

  /** A long table opens with less than a window. */
  get short() {
    return !this.first && this.body.rows.length < Math.min(this.size, this.total);
  }

  /** Whether the view needs other rows than those in the page. */
  get lacking() {
    return this.wanted !== this.first || (this.short && !this.covered);
  }

  /** The first line of the window that the view needs. */
  get wanted() {
    const [from, to] = this.visible;
    if (this.covered && this.first < this.total) return this.first;
    return clamp(Math.round((from + to - this.size) / 2), 0, Math.max(0, this.total - this.size));
  }

  reveal(line) {
    const top = line * this.height;
    if (top < this.top) this.top = top;
    else if (top + this.height > this.top + this.view) this.top = top + this.height - this.view;
  }

  /** Takes the rows of another tbody. Unchanged ones stay in the page, with their focus and selected text. */
  adopt(body, { stay, arrange }) {
    const [from, to] = this.visible;
    const seen = new Map(this.rows.filter((row) => clamp(lineOf(row), from, to) === lineOf(row)).map((row) => [row.dataset.row, lineOf(row)]));
    const known = new Map(this.rows.map((row) => [this.served.get(row), row]));
    const rows = [...body.rows].map((row) => {
      const html = row.outerHTML;
      this.served.set(row, html);
      return known.get(html) ?? row;
    });
    const staying = new Set(rows);
    const top = this.top;
    for (const row of this.rows) if (!staying.has(row)) row.remove();
    rows.forEach((row, index) => row === this.body.rows[index] || this.body.insertBefore(row, this.body.rows[index] ?? null));
    this.count(body);
    // Generous until it is measured, since the browser limits the scroll position to any height that it sees.
    this.body.style.setProperty("--rest", `${Math.min(TALLEST, this.total * this.height)}px`);
    arrange();
    this.measure();
    // Rows that came or went above the view must not move it. The median ignores a row that was sorted away.
    const shifts = rows.filter((row) => seen.has(row.dataset.row)).map((row) => lineOf(row) - seen.get(row.dataset.row));
    const shift = stay && top ? (shifts.sort((a, b) => a - b)[shifts.length >> 1] ?? 0) : 0;
    if (shift) this.top = top + shift * this.height;
  }
}
