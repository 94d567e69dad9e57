// Keeps a workflow's run view up to date, and loads an answer when it is unfolded.

import { element, headers } from "./page.js";

const SHORTEST_PAUSE_MS = 400;
// Each part's HTML as the server sent it. An unchanged part is left alone, so what is unfolded stays open.
const sent = new WeakMap();
const refreshing = new WeakMap();

const partsOf = (view) => [...view.querySelectorAll("[data-part]")];

function remember(view) {
  for (const part of partsOf(view)) if (!sent.has(part)) sent.set(part, part.outerHTML);
}

function patch(view, fresh) {
  remember(view);
  remember(fresh);
  const shown = new Map(partsOf(view).map((part) => [part.dataset.part, part]));
  const parts = partsOf(fresh);
  const same = (part) => sent.get(shown.get(part.dataset.part)) === sent.get(part);
  if (parts.length === shown.size && parts.every((part) => shown.has(part.dataset.part))) {
    for (const part of parts.filter((part) => !same(part))) {
      shown.get(part.dataset.part).replaceWith(part);
      htmx.process(part);
    }
    view.toggleAttribute("data-waiting", fresh.hasAttribute("data-waiting"));
  } else {
    for (const part of parts.filter(same)) part.replaceWith(shown.get(part.dataset.part));
    view.replaceWith(fresh);
    htmx.process(fresh);
  }
}

async function htmlAt(url) {
  const reply = await fetch(url, { headers }).catch(() => null);
  return reply?.ok && !reply.redirected ? reply.text() : null;
}

/** One request at a time, and the slower the server, the fewer. News in between cause one more. */
async function refresh(result) {
  const running = refreshing.has(result);
  refreshing.set(result, true);
  while (!running && refreshing.get(result)) {
    refreshing.set(result, false);
    const started = performance.now();
    const html = await htmlAt(result.querySelector(".workflow").dataset.url);
    // The socket has brought the final view in the meantime.
    if (!result.closest("[data-live]")) break;
    const fresh = html && element("template", { innerHTML: html }).content.querySelector(".workflow");
    if (fresh) patch(result.querySelector(".workflow"), fresh);
    else refreshing.set(result, true);
    const pause = fresh ? Math.max(SHORTEST_PAUSE_MS, 3 * (performance.now() - started)) : 3000;
    await new Promise((resume) => setTimeout(resume, pause));
  }
  if (!running) refreshing.delete(result);
}

document.addEventListener("result:progress", ({ target }) => {
  if (target.querySelector(".workflow")?.dataset.url) refresh(target);
});

document.addEventListener(
  "toggle",
  async ({ target }) => {
    if (!target.open || !target.dataset.answer) return;
    const html = await htmlAt(target.dataset.answer);
    if (html === null) return void (target.open = false);
    const answer = target.querySelector(".workflow-answer");
    answer.innerHTML = html;
    htmx.process(answer);
  },
  true,
);

const rememberAll = () => document.querySelectorAll(".workflow").forEach(remember);
document.addEventListener("result:shown", rememberAll);
rememberAll();
