// Turns the numbers that an answer cites into links to their sources, once those are shown.

import { element } from "./page.js";

const CITATION = /(\[\d{1,3}\])/;

function citation(text, turn) {
  const number = text.slice(1, -1);
  const source = CITATION.test(text) && turn.querySelector(`[data-source="${number}"]`);
  if (!source) return text;
  const title = source.lastChild.textContent.trim();
  const link = element("a", { className: "citation", href: source.href, title }, number);
  link.setAttribute("hx-get", source.getAttribute("hx-get"));
  link.setAttribute("hx-target", "#panel-body");
  return link;
}

function linkCitations(turn) {
  const prose = turn.querySelector(".prose");
  if (!prose || !turn.querySelector("[data-source]")) return;
  const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const node of texts.filter((text) => !text.parentElement.closest("a, code"))) {
    node.replaceWith(...node.data.split(CITATION).map((piece) => citation(piece, turn)));
  }
  htmx.process(prose);
}

// An answer arrives with the page, with the reply to sending, or over its socket.
const turns = document.getElementById("turns");
if (turns) {
  const linkAll = () => {
    for (const sources of turns.querySelectorAll(".retrieval:not([data-linked])")) {
      sources.dataset.linked = "yes";
      linkCitations(sources.closest(".turn"));
    }
  };
  new MutationObserver(linkAll).observe(turns, { childList: true, subtree: true });
  linkAll();
}
