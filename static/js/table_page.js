// A saved table's page: shows others' changes as they happen, and keeps the filter in the address.

import { sheetOf } from "./grid/sheet.js";
import { LiveSocket } from "./live_socket.js";

const sheet = sheetOf(document.querySelector("[data-sheet]"));
const offline = document.getElementById("offline");
let announced = 0;
let catchingUp = false;

async function catchUp() {
  if (catchingUp || document.hidden) return;
  catchingUp = true;
  // The viewer's own change is usually being fetched already.
  await sheet.queue;
  while (sheet.revision < announced) {
    const [before, began] = [sheet.revision, performance.now()];
    await sheet.refresh();
    if (sheet.revision === before) break;
    // While changes keep coming, the server gets as much time for them as it spends on this page.
    if (sheet.revision < announced) await new Promise((resolve) => setTimeout(resolve, performance.now() - began));
  }
  catchingUp = false;
}

new LiveSocket(() => new URL(`${sheet.url}live/`, location.href), {
  onMessage({ revision }) {
    offline.hidden = true;
    announced = revision;
    catchUp();
  },
  onLost: () => (offline.hidden = false),
});
// Rights to documents change without a new revision, so a page that comes back into view asks again.
document.addEventListener("visibilitychange", () => document.hidden || sheet.refresh());

sheet.section.addEventListener("sheet:arranged", () => {
  if (sheet.review) return;
  const url = new URL(location.href);
  for (const name of [...url.searchParams.keys()]) if (/^(sort|q|only|f-.*)$/.test(name)) url.searchParams.delete(name);
  for (const field of sheet.query) url.searchParams.set(...field);
  history.replaceState(history.state, "", url);
});
sheet.section.addEventListener("sheet:loaded", () => {
  const { title } = sheet.find("[data-title]").dataset;
  document.querySelector("h1").textContent = title;
  document.title = `${title} · Auslese`;
});
