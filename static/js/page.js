// What every page has: notices, menus, dialogs, the side panel, and requests to our server.

import { tenantHeader } from "./tenant.js";

const texts = document.body.dataset;
const panel = document.getElementById("panel");
const toasts = document.getElementById("toasts");
let panelOpener = null;
// Where the panel covers the page, it has an entry in the history, so that Back closes it. This is its address.
let panelEntry = null;

/** For every request that a script makes. */
export const headers = { "X-CSRFToken": texts.csrf, ...tenantHeader };

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function fadeLater(notice) {
  notice.addEventListener("click", () => notice.remove());
  setTimeout(() => notice.remove(), notice.matches(".error") ? 12000 : 4000);
}

export function toast(text, level = "error") {
  for (const shown of toasts.children) if (shown.textContent === text) shown.remove();
  const notice = element("p", { className: `notice ${level}`, textContent: text });
  toasts.append(notice);
  fadeLater(notice);
}

/** Fills the {names} in a text that the server has translated. */
export function fill(text, values) {
  return text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

function refusalIn(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  return page.querySelector("[data-refusal]")?.textContent.trim() || texts.textFailed;
}

function wasSignedOut(request) {
  return request.responseURL && new URL(request.responseURL).pathname === texts.signIn;
}

/** Posts a form and resolves to the JSON reply, or rejects with an error that is worded for the user. */
export function post(url, data, { onProgress, signal } = {}) {
  return new Promise((resolve, reject) => {
    // `fetch` does not tell how far an upload is.
    const request = new XMLHttpRequest();
    request.open("POST", url);
    for (const header of Object.entries(headers)) request.setRequestHeader(...header);
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    signal?.addEventListener("abort", () => request.abort());
    request.onabort = () => reject(signal.reason);
    request.onerror = () => reject(new Error(texts.textOffline));
    request.onload = () => {
      if (wasSignedOut(request)) location.reload();
      if (request.status === 200 && request.getResponseHeader("Content-Type") === "application/json") {
        resolve(JSON.parse(request.responseText));
      } else {
        reject(new Error(refusalIn(request.responseText)));
      }
    };
    request.send(data);
  });
}

export function closePanel() {
  if (panel.hidden) return;
  panel.hidden = true;
  document.getElementById("panel-body").replaceChildren();
  panel.dispatchEvent(new CustomEvent("panel:closed", { bubbles: true }));
  panelOpener?.focus({ preventScroll: true });
  if (history.state?.panel) history.back();
}

function coverPage() {
  panel.focus();
  if (!history.state?.panel) history.pushState({ panel: true }, "");
  panelEntry = location.href;
}

// Before htmx, which would load the page again.
addEventListener("popstate", (event) => {
  const left = panelEntry === location.href && !event.state?.panel;
  panelEntry = event.state?.panel ? location.href : null;
  if (!left) return;
  event.stopImmediatePropagation();
  closePanel();
}, true);
// A reload has closed the panel, and its entry would cost a Back that does nothing.
if (history.state?.panel) {
  panelEntry = location.href;
  history.back();
}

export function confirmed(question, answer) {
  const dialog = document.getElementById("confirm");
  const button = dialog.querySelector("[value=yes]");
  dialog.querySelector("p").textContent = question;
  button.textContent = answer || button.dataset.usual;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

document.addEventListener("htmx:configRequest", (event) => {
  event.detail.headers["X-CSRFToken"] = texts.csrf;
});
document.addEventListener("htmx:confirm", async (event) => {
  const { question, elt, issueRequest } = event.detail;
  if (!question) return;
  event.preventDefault();
  if (await confirmed(question, elt.dataset.confirmLabel)) issueRequest(true);
});
document.addEventListener("htmx:beforeSwap", (event) => {
  const { xhr, target, shouldSwap, requestConfig } = event.detail;
  if (wasSignedOut(xhr)) {
    event.preventDefault();
    location.reload();
  } else if (shouldSwap && target.id === "panel-body") {
    if (!panel.contains(requestConfig.elt)) panelOpener = requestConfig.elt;
    panel.hidden = false;
    // Beside the page, the focus stays where it is, so that the keyboard can go on to the next cell.
    if (getComputedStyle(panel).position === "absolute") coverPage();
  }
});
document.addEventListener("htmx:responseError", (event) => toast(refusalIn(event.detail.xhr.responseText)));
document.addEventListener("htmx:sendError", () => toast(texts.textOffline));

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(target) || target.closest(".menu-items :is(a, button)")) menu.open = false;
  }
  if (target.closest("[data-close-panel]")) closePanel();
  if (target.closest("[data-close-dialog]")) target.closest("dialog").close();
  const opener = target.closest("[data-open-dialog]");
  if (opener) {
    const dialog = document.getElementById(opener.dataset.openDialog);
    dialog.showModal();
    dialog.querySelector("input[autofocus]")?.select();
  }
});
// The panel's upper part is low and scrolls by itself, so a fold would open out of sight.
panel.addEventListener("click", ({ target }) => {
  const fold = target.closest(".fold > summary")?.parentElement;
  if (fold && !fold.open) requestAnimationFrame(() => fold.scrollIntoView({ block: "nearest" }));
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const menu = document.querySelector(".menu[open]");
  if (!menu) return closePanel();
  menu.open = false;
  menu.querySelector("summary").focus();
});

// A second click while a plain form is on its way would send it twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.dataset.sent) return event.preventDefault();
  form.dataset.sent = "yes";
  setTimeout(() => delete form.dataset.sent, 3000);
});

for (const notice of toasts.children) fadeLater(notice);
