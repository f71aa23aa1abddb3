import * as api from "./api.js";
import { Card } from "./card.js";

const PAGE_SIZE = 48;
const REFRESH_MS = 500;
const UPLOADS_AT_ONCE = 3;
const MAX_LOOKUP = 200;

const $ = (selector) => document.querySelector(selector);
let cards = [];
// The cursor of each page from the first to the one on show, and that of the next.
let cursors = [""];
let next = null;
let latestLoad = 0;

function showSignedIn(isSignedIn) {
  $("#sign-in").hidden = isSignedIn;
  $("#tools").hidden = !isSignedIn;
  if (!isSignedIn) [cards, cursors, next] = [[], [""], null];
  layOut();
}

function layOut() {
  $("#grid").replaceChildren(...cards.map((card) => card.element));
  $("#empty").hidden = cards.length > 0 || $("#tools").hidden;
  $("#paging").hidden = cursors.length === 1 && !next;
  $("#newer").disabled = cursors.length === 1;
  $("#older").disabled = !next;
  $("#page-number").textContent = `Page ${cursors.length}`;
}

function complain(error, about) {
  if (error.status === 401 || error.status === 403) showSignedIn(false);
  const line = about ? `${about}: ${error.message}` : error.message;
  const lines = $("#notice").hidden ? [] : $("#notice").textContent.split("\n");
  $("#notice").textContent = [...new Set([...lines, line])].slice(-5).join("\n");
  $("#notice").hidden = false;
}

function drop(gone) {
  cards = cards.filter((card) => card !== gone);
  layOut();
}

const actions = {
  onRetry: (card) =>
    api
      .retry(card.details.id)
      .then(({ state }) => card.show({ ...card.details, state, error: null }), complain),
  onDelete(card) {
    if (!confirm(`Delete ${card.details.name}?`)) return;
    api.remove(card.details.id).then(() => drop(card), complain);
  },
};

async function loadPage() {
  const thisLoad = ++latestLoad;
  const state = $("#filter :checked").value;
  const found = [];
  let cursor = cursors.at(-1);
  try {
    // A page can come back short, where the documents on it are other people's.
    do {
      const page = await api.list({ state, cursor, limit: PAGE_SIZE - found.length });
      if (thisLoad !== latestLoad) return;
      found.push(...page.documents);
      cursor = page.next;
    } while (cursor && found.length < PAGE_SIZE);
  } catch (error) {
    return complain(error);
  }
  const uploading = cards.filter((card) => card.details.state === "uploading");
  const listed = found.filter(({ id }) => !uploading.some((card) => card.details.id === id));
  cards = [...uploading, ...listed.map((details) => new Card(details, actions))];
  next = cursor;
  $("#notice").hidden = true;
  showSignedIn(true);
}

async function refreshWaiting() {
  const waiting = cards
    .filter((card) => card.isWaiting && card.details.state !== "uploading")
    .slice(-MAX_LOOKUP);
  if (!waiting.length || document.hidden) return;
  const { documents } = await api.lookUp(waiting.map((card) => card.details.id));
  for (const card of waiting) {
    const details = documents.find(({ id }) => id === card.details.id);
    if (details) card.show(details);
    else drop(card);
  }
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function addFiles(files) {
  const queue = [...files].map((file) => {
    const card = new Card({ id: newId(), name: file.name, state: "uploading" }, actions);
    cards.unshift(card);
    return { card, file };
  });
  $("#notice").hidden = true;
  layOut();
  async function uploadRest() {
    while (queue.length) {
      const { card, file } = queue.shift();
      try {
        await api.upload(card.details.id, file);
        card.show({ ...card.details, state: "queued" });
      } catch (error) {
        drop(card);
        complain(error, file.name);
      }
    }
  }
  for (let lane = 0; lane < UPLOADS_AT_ONCE; lane++) uploadRest();
}

function goTo(pages) {
  cursors = pages;
  scrollTo(0, 0);
  loadPage();
}

function start() {
  // The fragment reaches no server and no log; take it out of the history too.
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    api.session.token = token;
    history.replaceState(null, "", location.pathname);
  }
  if (api.session.token) goTo([""]);
  else showSignedIn(false);
}

$("#sign-in").onsubmit = (event) => {
  event.preventDefault();
  api.session.token = $("#token").value.trim();
  start();
};
$("#filter").onchange = () => goTo([""]);
$("#newer").onclick = () => goTo(cursors.slice(0, -1));
$("#older").onclick = () => goTo([...cursors, next]);
$("#add").onclick = () => $("#files").click();
$("#files").onchange = ({ target }) => {
  addFiles(target.files);
  target.value = "";
};
addEventListener("dragover", (event) => {
  event.preventDefault();
  $("#drop-target").hidden = $("#tools").hidden || !event.dataTransfer.types.includes("Files");
});
addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) $("#drop-target").hidden = true;
});
addEventListener("drop", (event) => {
  event.preventDefault();
  $("#drop-target").hidden = true;
  if (!$("#tools").hidden) addFiles(event.dataTransfer.files);
});
addEventListener("hashchange", start);

start();
for (;;) {
  await new Promise((resume) => setTimeout(resume, REFRESH_MS));
  await refreshWaiting().catch(complain);
}
