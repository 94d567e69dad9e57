// The review page: citations, the filter, the keyboard, and keeping typed text safe.

import { element, fill, toast } from "./page.js";

const page = document.querySelector(".review");
const confirmation = document.getElementById("review-confirm");
const find = document.getElementById("review-find");
const which = document.getElementById("review-state");
const cards = () => [...page.querySelectorAll(".review-answer")];
const unsaved = () =>
  [...page.querySelectorAll(".review-answer textarea")].find(
    (field) => field.value !== field.defaultValue || (field.value && "unsaved" in field.form.dataset),
  );

function linkCitations(card) {
  const prose = card.querySelector(".prose");
  if (!prose) return;
  const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement.closest("code, a, button")) texts.push(walker.currentNode);
  for (const text of texts) {
    const pieces = text.data.split(/(\[\d+\])/).map((piece) => {
      const source = /^\[\d+\]$/.test(piece) && card.querySelector(`[data-source="${piece.slice(1, -1)}"]`);
      if (!source) return piece;
      // The list below has the same links, so the keyboard need not stop twice.
      const properties = { type: "button", className: "review-citation", title: source.textContent, tabIndex: -1 };
      return element("button", { ...properties, onclick: () => source.click() }, source.dataset.source);
    });
    text.replaceWith(...pieces);
  }
}

function prepare(part) {
  if (part.matches(".review-answer")) linkCitations(part);
  for (const time of part.querySelectorAll("time")) {
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.dateTime).toLocaleString(document.documentElement.lang, style);
  }
}

function count() {
  if (!confirmation) return;
  const all = cards();
  const having = (state) => all.filter((card) => card.dataset.state === state).length;
  const counts = document.getElementById("review-counts");
  const text = fill(counts.dataset.text, { all: all.length, changed: having("changed"), rejected: having("rejected") });
  if (counts.textContent !== text) counts.textContent = text;
  // What is confirmed is what this page shows.
  confirmation.elements.version.value = all.reduce((sum, card) => sum + Number(card.dataset.version), 0);
  confirmation.elements.versions.value = all.map((card) => card.dataset.version).join(" ");
}

function filter() {
  const wanted = find.value.trim().toLowerCase();
  for (const card of cards()) {
    const state = card.dataset.state.replace("unavailable", "failed");
    const fits = which.value === "unsourced" ? !card.querySelector("[data-source]") : [state, ""].includes(which.value);
    const words = [...card.querySelectorAll("h2, .prose, .review-sources")].map((part) => part.textContent).join(" ");
    card.hidden = !(fits && words.toLowerCase().includes(wanted)) && !card.querySelector("textarea");
  }
  document.getElementById("review-none").hidden = cards().some((card) => !card.hidden);
}

function move(card, by) {
  const shown = cards().filter((one) => !one.hidden);
  const next = card ? shown[shown.indexOf(card) + by] : shown.find((one) => one.getBoundingClientRect().top > 0);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

find?.addEventListener("input", filter);
which?.addEventListener("change", filter);

page.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // A revision that is still under way leaves the card alone.
  const polled = detail.requestConfig.elt.matches("[data-poll]");
  if (polled && detail.xhr.responseText.includes("data-poll")) detail.shouldSwap = false;
  if (polled && detail.isError) detail.requestConfig.elt.remove();
});
page.addEventListener("htmx:afterSwap", ({ target }) => {
  if (!target.matches(".review-answer")) return;
  prepare(target);
  count();
  const field = target.querySelector("textarea");
  if (field) field.focus();
  else if (document.activeElement === document.body) target.focus({ preventScroll: true });
});

document.addEventListener("keydown", (event) => {
  const card = event.target.closest(".review-answer");
  if (card && event.target.matches("textarea")) {
    const { form, value, defaultValue } = event.target;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    if (event.key === "Escape" && value === defaultValue && !("unsaved" in form.dataset)) form.querySelector("[data-cancel]").click();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, dialog, .panel")) return;
  // What is typed while a field is still on its way is text, and no command.
  if (document.querySelector(".review-answer .htmx-request:not([data-poll])")) return;
  const key = event.key.toLowerCase();
  if (key === "j" || key === "k") move(card, key === "j" ? 1 : -1);
  else if (key === "c") confirmation?.querySelector(".primary")?.focus();
  else if (card && /^[erxu]$/.test(key)) card.querySelector(`[data-key="${key}"]`)?.click();
  else return;
  event.preventDefault();
});

confirmation?.addEventListener("submit", (event) => {
  const field = unsaved();
  if (!field) return;
  event.preventDefault();
  field.focus();
  toast(page.dataset.textUnsaved);
});
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());

prepare(page);
for (const card of cards()) linkCitations(card);
count();
