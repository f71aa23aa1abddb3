// Makes the whole window a place to drop files and folders.

import { addDropped } from "../model/dropped.js";
import { state } from "../model/state.js";
import { $ } from "./dom.js";

const target = $("#drop-target");
const bringsFiles = ({ dataTransfer }) => dataTransfer.types.includes("Files");

addEventListener("dragover", (event) => {
  if (!bringsFiles(event)) return;
  event.preventDefault(); // also when signed out, or the browser would leave to show the file
  event.dataTransfer.dropEffect = state.token ? "copy" : "none";
  target.hidden = !state.token;
});
addEventListener("dragleave", ({ relatedTarget }) => {
  if (!relatedTarget) target.hidden = true;
});
addEventListener("drop", (event) => {
  target.hidden = true;
  if (!bringsFiles(event)) return;
  event.preventDefault();
  if (state.token) addDropped(event.dataTransfer);
});
