// The chat page: joins the thread, its running answer and the composer.

import { Composer } from "./composer.js";
import "./copy_answer.js";
import { LiveAnswer } from "./live.js";

const main = document.getElementById("main");
const turns = document.getElementById("turns");
const followed = new WeakSet();

const thread = {
  lastMessage: () => turns?.querySelector(".turn:last-child")?.dataset.message ?? 0,
  running: () => turns?.querySelector("[data-live]"),
  show({ url, html }) {
    if (url) return location.replace(url);
    turns.insertAdjacentHTML("beforeend", html);
    followNewTurns(true);
  },
};
const form = document.getElementById("composer");
const composer = form && new Composer(form, thread);

function followNewTurns(inserted) {
  for (const turn of turns.querySelectorAll(".turn")) {
    if (followed.has(turn)) continue;
    followed.add(turn);
    if (inserted) {
      htmx.process(turn);
      turn.querySelector("[data-result]").dispatchEvent(new CustomEvent("result:shown", { bubbles: true }));
    }
    if (turn.dataset.live) new LiveAnswer(turn, () => composer?.refresh());
  }
  // The last turn is a screen high, so its answer grows below the request and nothing has to scroll.
  const last = turns.querySelector(".turn:last-child");
  if (last && last !== turns.firstElementChild && !new URLSearchParams(location.search).has("all")) {
    last.scrollIntoView({ block: "start", behavior: inserted ? "smooth" : "instant" });
  }
}
if (turns) followNewTurns(false);

// A table can end right at the composer, and hide that its summary follows.
const toEnd = document.getElementById("to-end");
if (toEnd) {
  const below = () => turns.lastElementChild.lastElementChild.getBoundingClientRect().bottom - form.getBoundingClientRect().top;
  const check = () => (toEnd.hidden = !turns.lastElementChild || Boolean(thread.running()) || below() < 24);
  main.addEventListener("scroll", check, { passive: true });
  new ResizeObserver(check).observe(turns);
  new MutationObserver(check).observe(turns, { subtree: true, attributeFilter: ["data-live"] });
  toEnd.addEventListener("click", () => main.scrollTo({ top: main.scrollHeight, behavior: "smooth" }));
}

const threads = document.getElementById("threads");
const opener = document.getElementById("show-threads");
function showThreads(shown) {
  threads.classList.toggle("shown", shown);
  opener.setAttribute("aria-expanded", shown);
}
opener.addEventListener("click", () => showThreads(!threads.matches(".shown")));
main.addEventListener("click", () => showThreads(false));
document.addEventListener("keydown", ({ key }) => key === "Escape" && showThreads(false));
