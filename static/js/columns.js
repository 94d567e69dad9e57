// Puts a column's name into a formula, and keeps a whole collection and its folders from both being ticked.

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-insert]");
  if (!button) return;
  const field = button.form.elements.formula;
  field.setRangeText(button.dataset.insert, field.selectionStart, field.selectionEnd, "end");
  field.focus();
});

document.addEventListener("change", ({ target }) => {
  if (!target.checked || !target.matches(".places > div input")) return;
  const others = target.name === "folder" ? "collection" : "folder";
  for (const box of target.closest(".places > div").querySelectorAll(`[name=${others}]`)) box.checked = false;
});
