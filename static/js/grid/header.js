// A column's header: its menu, its edge to resize it, and dragging it to another place.

import { clamp } from "./row_window.js";
import { sheetOf } from "./sheet.js";

const STEP = 48;
let dragged = null;

const headerOf = (target) => target.closest?.("[data-sheet] th[data-id]");

export const headerActions = {
  sort(sheet, { dataset: { sort } }) {
    const now = sheet.query.get("sort");
    sheet.set({ sort: now === sort ? `-${sort}` : now === `-${sort}` ? "" : sort });
  },
  sortBy: (sheet, { dataset }) => sheet.set({ sort: dataset.sortBy }),
  menu(sheet, button) {
    const [menu, box] = [headerOf(button).querySelector("[popover]"), button.getBoundingClientRect()];
    menu.showPopover();
    menu.style.top = `${clamp(box.bottom + 4, 8, innerHeight - menu.offsetHeight - 8)}px`;
    menu.style.left = `${clamp(box.right - menu.offsetWidth, 8, innerWidth - menu.offsetWidth - 8)}px`;
    menu.querySelector("button").focus();
  },
  filterBy(sheet, button) {
    sheet.section.classList.add("by-column");
    sheet.find("[data-filters]").ariaPressed = true;
    sheet.find(`[name="f-${headerOf(button).dataset.column}"]`).focus();
  },
  move(sheet, button) {
    sheet.columns.step(headerOf(button), Number(button.dataset.move));
    headerOf(button).querySelector("[data-menu]").focus();
  },
  widen: (sheet, button) => sheet.columns.resize(headerOf(button), headerOf(button).offsetWidth + STEP * button.dataset.widen),
  hide(sheet, button) {
    sheet.columns.show(headerOf(button).dataset.id, false);
    sheet.find(".sheet-columns summary").focus();
  },
  resetColumns: (sheet) => sheet.columns.reset(),
};

// Before the item's own action, which may move the focus elsewhere.
document.addEventListener("click", ({ target }) => {
  if (target.closest(".column-menu :is(a, button:not([data-widen]))")) target.closest("[popover]").hidePopover();
}, true);
// Escape closes the menu alone, and not the side panel too.
document.addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && document.querySelector(".column-menu:popover-open");
  if (!menu) return;
  event.preventDefault();
  menu.hidePopover();
}, true);

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-wrap]")) sheetOf(target).columns.change({ wrap: target.checked }, { refit: true });
  else if (target.closest("[data-column-list]")) sheetOf(target).columns.show(target.value, target.checked);
});

document.addEventListener("pointerdown", (event) => {
  const edge = event.target;
  if (!edge.matches(".column-edge")) return;
  event.preventDefault();
  const [header, { columns }] = [headerOf(edge), sheetOf(edge)];
  const start = header.offsetWidth - event.clientX;
  edge.setPointerCapture(event.pointerId);
  edge.onpointermove = ({ clientX }) => columns.resize(header, start + clientX);
  edge.onlostpointercapture = () => (edge.onpointermove = null);
});

document.addEventListener("dragstart", ({ target, dataTransfer }) => {
  dragged = headerOf(target);
  if (dragged) dataTransfer.setData("application/x-column", dragged.dataset.id);
});
document.addEventListener("dragend", () => (dragged = null));
for (const type of ["dragover", "drop"]) {
  document.addEventListener(type, (event) => {
    const header = headerOf(event.target);
    if (!dragged || header?.parentElement !== dragged.parentElement) return;
    event.preventDefault();
    if (type === "drop") sheetOf(header).columns.move(dragged, header);
  });
}
