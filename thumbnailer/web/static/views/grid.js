// The page of cards, with its filter and paging, or the reason why it is empty.

import { isSameList, navigate, noteScroll } from "../model/address.js";
import { nameOf } from "../model/names.js";
import { HOME } from "../model/state.js";
import { isQueued, ownUploads } from "../model/uploads.js";
import { createCard } from "./card.js";
import { $, KeyedList, setText } from "./dom.js";
import { shortened } from "./name.js";
import { count } from "./wording.js";

const SCROLL_PAUSE_MS = 100;
const NONE_IN_FILTER = {
  ready: "No document is ready",
  queued: "Nothing is queued",
  failed: "Nothing has failed",
};

const cards = new KeyedList($("#grid"), createCard);
let drawnPage;
let drawnMarks;
let lastOpenedId;
let scrollPause;

// The list comes after the page has loaded, which is too late for the browser to scroll to its place.
history.scrollRestoration = "manual";
addEventListener("scroll", () => {
  clearTimeout(scrollPause);
  scrollPause = setTimeout(noteScroll, SCROLL_PAUSE_MS);
});
addEventListener("beforeunload", noteScroll);

const showFilter = (filter) => navigate({ filter, cursors: [] });

$("#filter").onchange = ({ target }) => showFilter(target.value);
$("#queue button").onclick = () => showFilter("queued");
$("#show-all").onclick = () => navigate(HOME);
$("#skip").onclick = () => $("#paging button:enabled").focus();
$("#newer").onclick = () => navigate({ cursors: drawnPage.view.cursors.slice(0, -1) });
$("#older").onclick = () => navigate({ cursors: [...drawnPage.view.cursors, drawnPage.next] });

export function drawGrid({ token, subject, view, page, outage, top, selected, deletion }) {
  $("#library").hidden = !token;
  $("#library").ariaBusy = !outage && !(page && isSameList(page.view, view));
  $(`#filter [value=${view.filter}]`).checked = true;
  const queued = page?.omitsQueue ? ownUploads().filter(isQueued).length : 0;
  $("#queue").hidden = !queued;
  setText($("#queue span"), `${count(queued, "file")} are queued.`);
  drawEmpty(subject, view, page, outage);
  // A card also shows whether it is selected, and whether it can be deleted now.
  const marks = `${page?.documents.map(({ id }) => selected.has(id))} ${Boolean(deletion)}`;
  if (page !== drawnPage || marks !== drawnMarks) drawPage(page, top);
  drawnMarks = marks;
  if (lastOpenedId && !view.id) {
    const card = $(`.card[data-id="${CSS.escape(lastOpenedId)}"]`);
    card?.scrollIntoView({ block: "nearest" });
    card?.querySelector(".open").focus({ preventScroll: true });
  }
  lastOpenedId = view.id;
}

function drawPage(page, top) {
  const isAnotherList = page && !(drawnPage && isSameList(page.view, drawnPage.view));
  const wasPaging = $("#paging").matches(":focus-within");
  drawnPage = page;
  cards.draw(cardsFor(page?.documents ?? []));

  const pagesBefore = page?.view.cursors.length ?? 0;
  $("#skip").hidden = $("#paging").hidden = !pagesBefore && !page?.next;
  $("#newer").disabled = !pagesBefore;
  $("#older").disabled = !page?.next;
  setText($("#page-number"), `Page ${pagesBefore + 1}`);
  if (isAnotherList) scrollTo(0, top);
  if (isAnotherList && wasPaging) cards.focus(0);
}

function cardsFor(documents) {
  const names = documents.map(nameOf);
  const shortNames = names.map(shortened);
  return documents.map((doc, index) => {
    const [name, short] = [names[index], shortNames[index]];
    const hasNamesake = names.indexOf(name) !== names.lastIndexOf(name);
    const hasLookalike = names.some(
      (other, place) => other !== name && shortNames[place] === short,
    );
    return { id: doc.id, doc, hasNamesake, hasLookalike };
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
