// The page of cards, with its filter and paging, or the reason why it is empty.

import { HOME, isSameList, navigate } from "../model/address.js";
import { isQueued, ownUploads } from "../model/uploads.js";
import { createCard } from "./card.js";
import { $, KeyedList, setText } from "./dom.js";
import { lookAlike } from "./name.js";
import { count, nameOf } from "./wording.js";

const NONE_IN_FILTER = {
  ready: "No document is ready",
  queued: "Nothing is queued",
  failed: "Nothing has failed",
};

const cards = new KeyedList($("#grid"), createCard);
let drawnPage;

const showFilter = (filter) => navigate({ filter, cursors: [] });

$("#filter").onchange = ({ target }) => showFilter(target.value);
$("#queue button").onclick = () => showFilter("queued");
$("#show-all").onclick = () => navigate(HOME);
$("#newer").onclick = () => navigate({ cursors: drawnPage.view.cursors.slice(0, -1) });
$("#older").onclick = () => navigate({ cursors: [...drawnPage.view.cursors, drawnPage.next] });

export function drawGrid({ token, subject, view, page, outage }) {
  $("#library").hidden = !token;
  $("#library").ariaBusy = !outage && !(page && isSameList(page.view, view));
  $(`#filter [value=${view.filter}]`).checked = true;
  const queued = page?.omitsQueue ? ownUploads().filter(isQueued).length : 0;
  $("#queue").hidden = !queued;
  setText($("#queue span"), `${count(queued, "file")} are queued.`);
  drawEmpty(subject, view, page, outage);
  if (page !== drawnPage) drawPage(page);
}

function drawPage(page) {
  const isAnotherList = page && drawnPage && !isSameList(page.view, drawnPage.view);
  const wasPaging = $("#paging").matches(":focus-within");
  drawnPage = page;
  cards.draw(cardsFor(page?.documents ?? []));

  const pagesBefore = page?.view.cursors.length ?? 0;
  $("#paging").hidden = !pagesBefore && !page?.next;
  $("#newer").disabled = !pagesBefore;
  $("#older").disabled = !page?.next;
  setText($("#page-number"), `Page ${pagesBefore + 1}`);
  if (isAnotherList) scrollTo(0, 0);
  if (isAnotherList && wasPaging) cards.focus(0);
}

function cardsFor(documents) {
  return documents.map((doc) => {
    const others = documents.filter((other) => other !== doc).map(nameOf);
    const hasLookalike = others.some((name) => lookAlike(name, nameOf(doc)));
    return { id: doc.id, doc, hasNamesake: others.includes(nameOf(doc)), hasLookalike };
  });
}

function drawEmpty(subject, view, page, outage) {
  const isEmpty = page ? !page.documents.length && !page.omitsQueue : Boolean(outage);
  const isWhole = isSameList(page?.view ?? view, HOME);
  $("#empty").hidden = !(isEmpty && page && isWhole);
  $("#no-match").hidden = !(isEmpty && !isWhole);
  setText($("#empty .subject"), subject);
  setText($("#no-match h2"), page ? whyEmpty(page.view) : "This page cannot be shown");
}

function whyEmpty({ filter, search, cursors }) {
  if (cursors.length) return "There is nothing more on this page";
  if (!search) return NONE_IN_FILTER[filter] ?? "";
  return `No ${filter === "all" ? "" : `${filter} `}document matches “${search}”`;
}
