// Follows one running answer over a websocket, and shows its steps, prose and result as they come.

import { LiveSocket } from "./live_socket.js";
import { element } from "./page.js";

// A longer list would be laid out anew with each update. The ended answer fetches all of it.
const MOST_LIVE_STEPS = 300;

function tell(result, name) {
  return result.dispatchEvent(new CustomEvent(`result:${name}`, { bubbles: true, cancelable: true }));
}

export class LiveAnswer {
  constructor(turn, onEnd) {
    this.turn = turn;
    this.onEnd = onEnd;
    this.status = turn.querySelector("[data-status]");
    this.result = turn.querySelector(":scope > [data-result]");
    this.working = this.status.textContent;
    this.number = 0;
    this.socket = new LiveSocket(() => this.address(), {
      onMessage: (update) => this.apply(update),
      onLost: () => (this.status.textContent = this.status.dataset.textReconnecting),
    });
  }

  address() {
    const url = new URL(this.turn.dataset.live, location.href);
    url.searchParams.set("after", this.number);
    url.searchParams.set("language", document.documentElement.lang);
    if (this.result.firstElementChild) url.searchParams.set("has_result", "");
    return url;
  }

  apply(update) {
    if (update.steps?.length) this.working = this.status.dataset.textWorking;
    this.status.textContent = this.working;
    if (!("number" in update)) return update.result && this.showFirstResult(update);
    this.number = update.number;
    this.addSteps(update.steps);
    if (update.outcome !== this.outcome) {
      this.turn.querySelector("[data-outcome]").innerHTML = this.outcome = update.outcome;
      htmx.process(this.turn.querySelector("[data-outcome]"));
    }
    if (update.ended) this.end(update.result);
    else if (this.result.firstElementChild) tell(this.result, "progress");
  }

  showFirstResult({ result, outdated }) {
    this.showResult(result);
    if (outdated) tell(this.result, "progress");
  }

  addSteps(steps) {
    const list = this.turn.querySelector(".steps ol");
    const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 8;
    list.append(...steps.map(({ text }) => element("li", { textContent: text })));
    for (const old of [...list.children].slice(0, -MOST_LIVE_STEPS)) {
      old.remove();
      this.shortened = true;
    }
    if (atEnd) list.scrollTop = list.scrollHeight;
    const counted = steps.findLast(({ total }) => total);
    const bar = this.turn.querySelector(":scope > progress");
    if (counted) Object.assign(bar, { hidden: false, max: counted.total, value: counted.done ?? 0 });
  }

  showResult(html) {
    this.result.innerHTML = html;
    htmx.process(this.result);
    tell(this.result, "shown");
  }

  end(html) {
    this.socket.hangUp();
    delete this.turn.dataset.live;
    for (const part of this.turn.querySelectorAll("[data-while-live]")) part.remove();
    this.status.textContent = this.status.dataset.textEnded;
    const steps = this.turn.querySelector(".steps");
    steps.open = false;
    steps.hidden = !steps.querySelector("li");
    steps.ontoggle = () => {
      if (!steps.open || !this.shortened) return;
      this.shortened = false;
      htmx.ajax("GET", steps.dataset.stepsUrl, { source: steps, target: steps.querySelector("ol") });
    };
    // A result that refreshes itself keeps its sorting and its scroll position.
    if (!this.result.firstElementChild || tell(this.result, "ended")) this.showResult(html);
    else this.addMissingParts(html);
    this.onEnd();
  }

  /** An agent's answer can have further tables and lists beside the one that is kept. */
  addMissingParts(html) {
    const fresh = element("template", { innerHTML: html }).content;
    const shown = new Set([...this.result.children].map((part) => part.dataset.sheet).filter(Boolean));
    if (!shown.size) return;
    this.result.append(...[...fresh.children].filter((part) => !shown.has(part.dataset.sheet)));
    htmx.process(this.result);
    tell(this.result, "shown");
  }
}
