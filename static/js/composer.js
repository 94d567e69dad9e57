// The box in which a message is written: its text, its attachments, and sending both.

import { completeCollections } from "./completion.js";
import { addToForm, bytesOf, freePath, onFiles } from "./files.js";
import { confirmed, element, fill, post, toast } from "./page.js";

const hasKeyboard = matchMedia("(hover: hover)").matches;

export class Composer {
  /** `thread` has `lastMessage()`, `running()` and `show(reply)`. */
  constructor(form, thread) {
    this.form = form;
    this.thread = thread;
    this.input = form.elements.text;
    this.files = [];
    this.sending = false;
    completeCollections(this.input, form.querySelector(".completions"));
    onFiles((files) => this.attach(files));
    this.listen();
    this.write(this.input.value);
  }

  listen() {
    this.input.addEventListener("input", () => this.refresh());
    this.input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.defaultPrevented) return;
      event.preventDefault();
      this.form.requestSubmit();
    });
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.sendDraft();
    });
    this.form.querySelector("[data-stop]").addEventListener("click", async (event) => {
      // The button appears where "Send" was, and must not take the second half of a double click.
      if (event.detail > 1) return;
      const turn = this.thread.running();
      const question = turn.querySelector("[data-stop-question]")?.dataset.stopQuestion;
      if (question && !(await confirmed(question, event.currentTarget.textContent))) return;
      post(turn.dataset.stopUrl).catch((error) => toast(error.message));
    });
    document.addEventListener("click", ({ target, detail }) => {
      const { send, prefill } = target.closest("[data-send], [data-prefill]")?.dataset ?? {};
      if (send && detail < 2) this.send(send, []);
      if (prefill) this.write(prefill);
    });
  }

  write(text) {
    this.input.value = text;
    this.input.setSelectionRange(text.length, text.length);
    if (hasKeyboard) this.input.focus({ preventScroll: true });
    this.refresh();
  }

  attach(found) {
    const { mostFiles, mostBytes, textTooMany, textTooLarge } = this.form.dataset;
    const unopened = found.find(({ problem }) => problem);
    if (unopened) return toast(`${unopened.path}: ${unopened.problem}`);
    const same = (one, other) => one.path === other.path && one.file.size === other.file.size && one.file.lastModified === other.file.lastModified;
    const fresh = found.filter((one) => !this.files.some((other) => same(one, other)));
    if (this.files.length + fresh.length > Number(mostFiles)) return toast(textTooMany);
    if (bytesOf(this.files) + bytesOf(fresh) > Number(mostBytes)) return toast(textTooLarge);
    const taken = new Set(this.files.map(({ path }) => path));
    this.setFiles([...this.files, ...fresh.map(({ path, file }) => ({ path: freePath(path, taken), file }))]);
  }

  setFiles(files) {
    this.files = files;
    const chips = this.form.querySelector("[data-attached]");
    chips.replaceChildren(...files.map((attached) => this.chip(attached)));
    chips.hidden = !files.length;
    this.write(this.input.value);
  }

  chip(attached) {
    const ariaLabel = fill(this.form.dataset.textRemove, { name: attached.path });
    const onclick = () => this.setFiles(this.files.filter((other) => other !== attached));
    return element(
      "li",
      {},
      element("span", { className: "icon icon-file" }),
      element("span", { className: "truncate", textContent: attached.path }),
      element("button", { type: "button", ariaLabel, onclick }, element("span", { className: "icon icon-close" })),
    );
  }

  async sendDraft() {
    const { input, files } = this;
    const text = input.value;
    if (!text.trim()) return files.length && toast(this.form.dataset.textNoRequest, "info");
    if (text.length > Number(this.form.dataset.longest)) return toast(this.form.dataset.textTooLong);
    if (!(await this.send(text, files))) return;
    // What was typed or attached meanwhile stays.
    if (input.value.startsWith(text)) input.value = input.value.slice(text.length);
    this.setFiles(this.files.filter((attached) => !files.includes(attached)));
  }

  async send(text, files) {
    if (this.sending || this.thread.running()) return false;
    const data = addToForm(new FormData(this.form), files);
    data.set("text", text);
    data.set("after", this.thread.lastMessage());
    const bar = Object.assign(this.form.querySelector("progress"), { hidden: !files.length, value: 0 });
    this.sending = true;
    this.refresh();
    try {
      this.thread.show(await post(this.form.action, data, { onProgress: (share) => (bar.value = share) }));
      return true;
    } catch (error) {
      toast(error.message);
      return false;
    } finally {
      this.sending = false;
      bar.hidden = true;
      this.refresh();
    }
  }

  refresh() {
    const running = Boolean(this.thread.running());
    const submit = this.form.querySelector("[data-submit]");
    submit.disabled = this.sending || !(this.input.value.trim() || this.files.length);
    submit.hidden = running;
    this.form.querySelector("[data-stop]").hidden = !running;
    this.input.style.height = "auto";
    this.input.style.height = `${this.input.scrollHeight}px`;
  }
}
