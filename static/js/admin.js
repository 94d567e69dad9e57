// A button with `data-busy` shows that text while its form's answer is awaited.

document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.dataset.busy) submitter.textContent = submitter.dataset.busy;
});

// Unfold's frame has no landmark by which a screen reader could jump past the navigation.
document.addEventListener("DOMContentLoaded", () => document.getElementById("main")?.setAttribute("role", "main"));

// Its scroll areas all call themselves "scrollable content", in English. What is in them takes the focus itself.
addEventListener("load", () => {
  for (const area of document.querySelectorAll(".simplebar-content-wrapper")) {
    for (const name of ["role", "aria-label", "tabindex"]) area.removeAttribute(name);
  }
});
