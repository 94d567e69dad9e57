// Copies cells and rows so that a spreadsheet reads them as they are shown.

import { post, toast } from "../page.js";

const texts = document.body.dataset;

export async function copyRows(sheet) {
  const reply = post(`${sheet.url}copy/?${sheet.query}`, new FormData());
  try {
    await toClipboard(reply.then(({ text }) => text));
    toast((await reply).done, "success");
  } catch (error) {
    toast(error instanceof DOMException ? texts.textFailed : error.message);
  }
}

export async function toClipboard(pending) {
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

/** A cell's text as a spreadsheet must get it: a number stays one, and no text becomes a formula. */
function inert(cell) {
  const text = (cell.querySelector(".value") ?? cell).textContent.replace(/\s+/g, " ").trim();
  if (cell.matches(".number") && /^-?\d[\d.,'’ ]*$/.test(text)) return text.replaceAll(" ", "");
  return /^[\u200b-\u200f" ]*[=+\-@＝＋－＠]/.test(text) ? `'${text}` : text.replace(/^".*/, (all) => `"${all.replaceAll('"', '""')}"`);
}

document.addEventListener("copy", (event) => {
  const [selection, focused] = [getSelection(), document.activeElement];
  if (focused.matches("input, textarea")) return;
  let lines = focused.matches(".sheet tbody td") ? [[focused]] : [];
  if (!selection.isCollapsed) {
    const range = selection.getRangeAt(0);
    const touched = (node) => range.intersectsNode(node);
    const rows = [...document.querySelectorAll(".sheet tr:not(.sheet-filters)")].filter(touched);
    lines = rows.map((row) => [...row.cells].slice(1).filter((cell) => !cell.hidden && (rows.length > 1 || touched(cell))));
    // A few words out of one cell are copied as they are.
    if (lines.flat().length === 1 && /^\s*[\p{L}\d]/u.test(selection.toString())) return;
  }
  if (!lines.length) return;
  event.preventDefault();
  event.clipboardData.setData("text/plain", lines.map((cells) => cells.map(inert).join("\t")).join("\n"));
});
