// A folder's page: uploads in batches, and a list that keeps itself up to date.

import { addToForm, bytesOf, freePath, onFiles } from "./files.js";
import { element, fill, post } from "./page.js";

// Small enough that reading starts early and that a broken connection costs little.
const BATCH_FILES = 20;
const BATCH_BYTES = 16 * 2 ** 20;

class Uploads {
  constructor(box) {
    this.box = box;
    this.texts = box.dataset;
    this.waiting = [];
    this.missing = [];
    this.sending = null;
    onFiles((files) => this.add(files));
    box.querySelector("[data-cancel]").addEventListener("click", () => {
      this.sending.abort(new Error(this.texts.textCancelled));
    });
    box.querySelector("[data-retry]").addEventListener("click", () => this.retry());
    addEventListener("beforeunload", (event) => this.sending && event.preventDefault());
  }

  add(files) {
    if (!files.length) return;
    // Files that are still missing stay on the list.
    if (!this.sending && !this.missing.length) {
      Object.assign(this, { total: 0, stored: 0, bytes: 0, bytesSent: 0 });
      this.box.querySelector("ul").replaceChildren();
    }
    const taken = new Set();
    for (const { path, file, problem } of files) {
      this.total++;
      if (problem || file.size > Number(this.texts.mostBytes)) {
        this.report(path, problem || this.texts.textTooLarge);
      } else {
        this.waiting.push({ path: freePath(path, taken), file });
        this.bytes += file.size;
      }
    }
    if (!this.sending) this.sendAll();
  }

  retry() {
    for (const { line } of this.missing) line.remove();
    this.waiting = this.missing.splice(0);
    this.bytesSent -= bytesOf(this.waiting);
    this.sendAll();
  }

  nextBatch() {
    let count = 1;
    const fits = () => bytesOf(this.waiting.slice(0, count + 1)) <= BATCH_BYTES;
    while (count < Math.min(BATCH_FILES, this.waiting.length) && fits()) count++;
    return this.waiting.splice(0, count);
  }

  async sendAll() {
    this.sending = new AbortController();
    while (this.waiting.length) await this.send(this.nextBatch());
    this.sending = null;
    this.show();
  }

  async send(batch) {
    const { signal } = this.sending;
    const bytes = bytesOf(batch);
    this.show();
    try {
      const onProgress = (share) => this.show(share * bytes);
      const form = addToForm(new FormData(), batch);
      form.append("metadata", document.getElementById("upload-metadata").value);
      const reply = await post(this.texts.url, form, { onProgress, signal });
      this.stored += reply.stored;
      for (const { path, reason } of reply.refused) this.report(path, reason);
    } catch (error) {
      for (const lost of signal.aborted ? batch.concat(this.waiting.splice(0)) : batch) {
        this.missing.push({ ...lost, line: this.report(lost.path, error.message) });
      }
    }
    this.bytesSent += bytes;
    document.body.dispatchEvent(new Event("listing-changed"));
  }

  report(path, reason) {
    return this.box.querySelector("ul").appendChild(element("li", { textContent: `${path}: ${reason}` }));
  }

  show(bytesOnTheirWay = 0) {
    const part = (selector) => this.box.querySelector(selector);
    const text = this.sending ? this.texts.textSending : this.texts.textSent;
    part("[role=status]").textContent = fill(text, { done: this.stored, total: this.total });
    part("progress").value = (this.bytesSent + bytesOnTheirWay) / (this.bytes || 1);
    part("progress").hidden = part("[data-cancel]").hidden = !this.sending;
    part("[data-retry]").hidden = Boolean(this.sending) || !this.missing.length;
    part("details").hidden = !part("li");
    this.box.hidden = false;
  }
}

const box = document.getElementById("upload");
if (box) new Uploads(box);

// Replacing the list would close a menu under the user's hand, or cut off the button that is asking.
let outdated = false;
const isInUse = () => document.querySelector("#listing .menu[open], #listing button.htmx-request, dialog[open]");
document.addEventListener("htmx:beforeSwap", (event) => {
  if (event.detail.target.id !== "listing" || !isInUse()) return;
  event.preventDefault();
  outdated = true;
});
setInterval(() => {
  if (!outdated || isInUse()) return;
  outdated = false;
  document.body.dispatchEvent(new Event("listing-changed"));
}, 300);
