// Walks through the open rows, those that need a look first, each with its source beside it.

import { closePanel } from "../page.js";
import { lineOf } from "./row_window.js";
import { decide, naming } from "./selection.js";
import { cellIn } from "./sheet.js";
import { open } from "./source_panel.js";

// The review stays within these filters. Any other is replaced by "open".
const NARROWER = ["mine", "new", "look"];
const SUSPECT = "td:is(.is-unverified, .is-conflict, .is-changed):not([hidden])";

export class Review {
  static async start(sheet) {
    const before = { sort: sheet.query.get("sort") ?? "", only: sheet.query.get("only") ?? "" };
    const review = (sheet.review = new Review(sheet, before));
    await sheet.set({ sort: "look", only: NARROWER.includes(before.only) ? before.only : "open" });
    if (sheet.review === review) await review.goOn(-1);
  }

  constructor(sheet, before) {
    this.sheet = sheet;
    this.before = before;
    this.bar = sheet.find(".sheet-review");
    this.bar.hidden = false;
    // Rows whose decision is on its way, so that the next one opens without waiting for it.
    this.sent = new Set();
    this.showDone(false);
  }

  showDone(done) {
    this.bar.classList.toggle("done", done);
    if (done) this.bar.querySelector("[data-end-review]").focus();
  }

  get row() {
    return this.sheet.current && this.sheet.rowOf(this.sheet.current.row);
  }

  /** Opens the first open row after this line, or else the first that was skipped. */
  async goOn(line) {
    const { sheet } = this;
    const next = (after) => sheet.window.rows.find((row) => lineOf(row) > after && row.dataset.state === "open" && !this.sent.has(row.dataset.row));
    let row = next(line);
    if (!row) {
      await this.sending;
      await sheet.queue;
      await sheet.reach(0);
      row = next(-1);
    }
    if (sheet.review !== this) return;
    this.showDone(!row);
    if (!row) return closePanel();
    await open(sheet, row.querySelector(SUSPECT) ?? cellIn(row, sheet.current?.column));
  }

  async decide(fields, row = this.row) {
    if (!row) return;
    const key = row.dataset.row;
    this.sent.add(key);
    const sending = decide(this.sheet, { ...naming([row]), ...fields }, { quietly: true });
    this.sending = Promise.allSettled([this.sending, sending]);
    this.goOn(lineOf(row));
    const taken = await sending;
    await this.sheet.queue;
    this.sent.delete(key);
    const refused = !taken && this.sheet.review === this && this.sheet.cellAt({ ...this.sheet.current, row: key });
    if (refused) open(this.sheet, refused);
  }

  skip() {
    return this.row && this.goOn(lineOf(this.row));
  }

  async end() {
    this.sheet.review = null;
    this.bar.hidden = true;
    closePanel();
    await this.sheet.set(this.before);
    this.sheet.find("[data-start-review]").focus();
  }
}
