// Sends the editor's form in the background and brings the page up to date in place, so that the focus,
// the caret and whatever is being typed stay, also when the server cannot be reached.

const form = document.getElementById("editor");
const trial = document.getElementById("trial");
const PAUSE_MS = 700;
let edits = 0;
let pause;
let running;

function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep")) return;
  const { value, checked } = fresh;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const children = [...fresh.childNodes];
  children.forEach((child, at) => (old.childNodes[at] ? morph(old.childNodes[at], child) : old.append(child)));
  while (old.childNodes.length > children.length) old.lastChild.remove();
  if (old.type === "checkbox") old.checked = checked;
  else if (old.matches("input, select, textarea") && old.value !== value) old.value = value;
}

async function answerTo(action, signal) {
  const body = new FormData(form);
  body.set("do", action);
  if (action !== "try") body.delete("file");
  // Signing in again changes the token.
  const token = document.cookie.match(/(?:^|; )[\w-]*csrftoken=(\w+)/);
  if (token) body.set("csrfmiddlewaretoken", token[1]);
  const response = await fetch(location.pathname, { method: "POST", body, signal });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("editor");
  if (!fresh) throw new Error(`Status ${response.status}`);
  return fresh;
}

function show(fresh) {
  const focused = document.activeElement;
  morph(form, fresh);
  if (form.dataset.focus === "problem") trial.close();
  const target = document.getElementById(form.dataset.focus || (focused.isConnected ? "" : focused.id));
  (target?.matches("li") ? target.querySelector("input, select, button") : target)?.focus();
}

// An empty action only takes the entries. Any other request replaces it, since that carries them too.
async function send(action) {
  clearTimeout(pause);
  if (running?.action) return;
  running?.stop.abort();
  const request = (running = { action, stop: new AbortController() });
  form.setAttribute("aria-busy", "true");
  try {
    for (;;) {
      const before = edits;
      const fresh = await answerTo(action, request.stop.signal);
      if (edits === before) return show(fresh);
      // More was typed meanwhile, so this answer is out of date. Only saving and trying have had an effect.
      form.elements.revision.value = fresh.elements.revision.value;
      if (action === "try") action = "";
      if (action.startsWith("save:")) action = "save";
    }
  } catch (error) {
    if (error.name === "AbortError") return;
    trial.close();
    form.querySelector(".failure").hidden = false;
  } finally {
    if (running === request) {
      running = null;
      form.removeAttribute("aria-busy");
    }
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.submitter?.ariaDisabled !== "true") send(event.submitter?.value ?? "");
});

form.addEventListener("input", ({ target }) => {
  if (trial.contains(target)) return;
  edits += 1;
  form.dataset.unsaved = "";
  clearTimeout(pause);
  if (target.matches("select, [type=checkbox]")) send("");
  // A long text changes nothing else on the page, except a fault that it mends.
  else if (target.matches("input, [aria-invalid]")) pause = setTimeout(send, PAUSE_MS, "");
});

form.addEventListener("click", ({ target }) => {
  const { insert, into, opens, closes } = target.closest("button")?.dataset ?? {};
  if (opens) trial.showModal();
  if (closes) trial.close();
  if (!into) return;
  const field = document.getElementById(into);
  field.setRangeText(insert, field.selectionStart, field.selectionEnd, "end");
  field.focus();
  field.dispatchEvent(new Event("input", { bubbles: true }));
});

addEventListener("beforeunload", (event) => {
  if ("unsaved" in form.dataset) event.preventDefault();
});
