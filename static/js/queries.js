// The field for questions about a table: Enter asks, Shift+Enter starts a new line, and an example asks itself.

document.addEventListener("keydown", (event) => {
  const { target } = event;
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !target.matches?.("[data-ask] textarea")) return;
  event.preventDefault();
  target.form.requestSubmit();
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-ask] [data-example]")) return;
  target.form.elements.text.value = target.textContent;
  target.form.requestSubmit();
});
