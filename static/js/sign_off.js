// Tells the server which revision of the table is on the signer's screen.

import { sheetOf } from "./grid/sheet.js";

document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (!detail.elt.matches("[data-with-revision]")) return;
  detail.parameters.revision = sheetOf(document.querySelector("[data-sheet]")).revision;
});
