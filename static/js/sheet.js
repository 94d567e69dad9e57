// One result table. The server sorts, filters and sums; this keeps the page in step with it.

import { headers, post, toast } from "./page.js";

const texts = document.body.dataset;
const sheets = new WeakMap();

export function sheetOf(element) {
  const section = element.closest("[data-sheet]") ?? element.querySelector("[data-sheet]");
  if (section && !sheets.has(section)) sheets.set(section, new Sheet(section));
  return sheets.get(section);
}

class Sheet {
  constructor(section) {
    this.section = section;
    this.url = section.dataset.sheet;
    this.query = new URLSearchParams();
    this.served = new Map();
    // The cell that Tab reaches, and the one whose source is open: [row key, column, line].
    this.current = null;
    this.selected = null;
    this.queue = Promise.resolve();
    this.nearEnd = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && this.more());
    this.settle();
  }

  find(selector) {
    return this.section.querySelector(selector);
  }

  get rows() {
    return this.find("tbody")?.rows ?? [];
  }

  cellAt(place) {
    const row = place && this.find(`[data-row="${place[0]}"]`);
    return row?.cells[Math.min(place[1], row.cells.length - 1)];
  }

  /** Changes the sorting or a filter. */
  set(name, value) {
    if (value) this.query.set(name, value);
    else this.query.delete(name);
    this.section.setAttribute("aria-busy", "true");
    this.fromTop = true;
    return this.refresh({ bare: true });
  }

  /** One request at a time; wishes that come while one waits are merged into it. */
  refresh({ gently = false, bare = false } = {}) {
    this.wantsSummary ||= !bare;
    if (this.waiting) return this.queue;
    this.waiting = true;
    return this.enqueue(async () => {
      const rest = gently ? (this.restUntil ?? 0) - performance.now() : 0;
      if (rest > 0) await new Promise((resolve) => setTimeout(resolve, rest));
      const [fromTop, began] = [this.fromTop, performance.now()];
      const wish = { count: fromTop ? 0 : this.rows.length, ...(this.wantsSummary ? {} : { bare: 1 }) };
      if (gently && !fromTop) wish.gently = 1;
      this.waiting = this.fromTop = this.wantsSummary = false;
      const fresh = await this.fetch(wish, gently);
      if (fresh) this.adopt(fresh);
      if (fromTop) this.find(".table-frame")?.scrollTo({ top: 0 });
      if (!this.waiting) this.section.removeAttribute("aria-busy");
      // A large table that is still growing must leave the server time for its work.
      this.restUntil = performance.now() + Math.min(10000, Math.max(1000, 10 * (performance.now() - began)));
    });
  }

  more() {
    if (this.growing) return this.queue;
    this.growing = true;
    return this.enqueue(async () => {
      const fresh = !this.waiting && (await this.fetch({ first: this.rows.length, bare: 1 }));
      this.growing = false;
      if (!fresh) return;
      const known = new Set([...this.rows].map((row) => row.dataset.row));
      this.find("tbody").append(...[...fresh.querySelector("tbody").rows].filter((row) => !known.has(row.dataset.row)));
      this.find("[data-part=more]").replaceWith(fresh.querySelector("[data-part=more]"));
      this.served.delete("rows");
      this.served.delete("more");
      this.settle();
    });
  }

  enqueue(step) {
    this.queue = this.queue.then(step).catch(reportError);
    return this.queue;
  }

  async fetch(more, quietly = false) {
    const query = new URLSearchParams([...this.query, ...Object.entries(more)]);
    const response = await fetch(`${this.url}?${query}`, { headers }).catch(() => null);
    if (response?.redirected) location.reload();
    if (!response?.ok) return quietly ? null : toast(response ? texts.textFailed : texts.textOffline);
    const template = document.createElement("template");
    template.innerHTML = await response.text();
    return template.content.querySelector("[data-sheet]");
  }

  adopt(fresh) {
    const focused = this.section.contains(document.activeElement) ? document.activeElement : null;
    for (const part of fresh.querySelectorAll("[data-part]")) {
      const name = part.dataset.part;
      const old = this.find(`[data-part="${name}"]`);
      if (!old) continue;
      if ("stays" in part.dataset) {
        old.hidden = part.hidden;
        continue;
      }
      const html = part.outerHTML;
      const typing = name === "filters" && old.cells.length === part.cells.length;
      if (this.served.get(name) === html || typing) continue;
      this.served.set(name, html);
      const open = new Set([...old.querySelectorAll("details[open] > summary")].map((each) => each.textContent));
      for (const each of part.querySelectorAll("summary")) each.parentElement.open = open.has(each.textContent);
      old.replaceWith(part);
      if (name === "checks") htmx.process(part);
      if (name === "summary") {
        htmx.process(part);
        part.dispatchEvent(new CustomEvent("result:shown", { bubbles: true }));
      }
    }
    this.settle();
    if (focused && !focused.isConnected) {
      const { sort } = focused.dataset;
      const twin = sort ? `[data-sort="${sort}"]` : focused.name ? `[name="${focused.name}"]` : "td[tabindex]";
      this.find(twin)?.focus({ preventScroll: true });
    }
  }

  /** Puts back what the server does not know: the tab stop and the selection. */
  settle() {
    for (const cell of this.section.querySelectorAll("td[tabindex], td[aria-selected]")) {
      if (cell !== document.activeElement) cell.removeAttribute("tabindex");
      cell.removeAttribute("aria-selected");
    }
    // If a filter has taken the row, the one that moved up into its line follows.
    const [, column = 1, line = 0] = this.current ?? [];
    const heir = this.rows[Math.min(line, this.rows.length - 1)]?.cells;
    (this.cellAt(this.current) ?? heir?.[Math.min(column, heir.length - 1)])?.setAttribute("tabindex", "0");
    this.cellAt(this.selected)?.setAttribute("aria-selected", "true");
    const more = this.find("[data-more]");
    if (more !== this.watched) {
      this.nearEnd.disconnect();
      if (more) this.nearEnd.observe(more);
      this.watched = more;
    }
  }

  async copy() {
    const reply = post(`${this.url}copy/?${this.query}`, new FormData());
    try {
      await toClipboard(reply.then(({ text }) => text));
      toast((await reply).done, "success");
    } catch (error) {
      toast(error instanceof DOMException ? texts.textFailed : error.message);
    }
  }
}

async function toClipboard(pending) {
  if (window.ClipboardItem && navigator.clipboard) {
    // Safari allows the write only during the click, so it is handed the promise.
    const blob = pending.then((text) => new Blob([text], { type: "text/plain" }));
    const written = navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    if (await written.then(() => true, () => false)) return;
  }
  // Pages without HTTPS have no clipboard API.
  const text = await pending;
  const put = (event) => {
    event.preventDefault();
    event.stopPropagation();
    event.clipboardData.setData("text/plain", text);
  };
  window.addEventListener("copy", put, true);
  const copied = document.execCommand("copy");
  window.removeEventListener("copy", put, true);
  if (!copied) throw new Error(texts.textFailed);
}
