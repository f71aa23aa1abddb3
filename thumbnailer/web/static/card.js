import { thumbHashToDataURL } from "./thumbhash.js";

const WAITING = {
  uploading: "Uploading…",
  pending: "Not queued yet",
  queued: "Queued…",
  processing: "Drawing…",
};

function pageCount({ format, thumbnail }) {
  const pages = thumbnail?.pages;
  if (!pages) return "";
  return `${pages.toLocaleString()} ${format === "pptx" ? "slide" : "page"}${pages > 1 ? "s" : ""}`;
}

/** One document in the grid. Its text only ever goes in as `textContent`. */
export class Card {
  constructor(details, { onRetry, onDelete }) {
    this.element = document.querySelector("#card").content.firstElementChild.cloneNode(true);
    this.part(".retry").onclick = () => onRetry(this);
    this.part(".delete").onclick = () => onDelete(this);
    this.show(details);
  }

  get isWaiting() {
    return this.details.state in WAITING;
  }

  part(selector) {
    return this.element.querySelector(selector);
  }

  show(details) {
    this.details = details;
    const { name, id, state, format, error } = details;
    this.element.dataset.state = state;
    this.element.classList.toggle("is-waiting", this.isWaiting);
    this.part(".name").textContent = this.part(".name").title = name || id;
    this.part(".note").textContent = error?.message ?? WAITING[state] ?? format.toUpperCase();
    this.part(".badge").textContent = pageCount(details);
    this.part(".retry").hidden = state !== "failed" && state !== "pending";
    this.part(".delete").hidden = state === "uploading";
    this.showPicture(details);
  }

  showPicture({ thumbnail, error, link }) {
    const image = this.part("img");
    const address = thumbnail?.url ?? (error && `${link}&fallback=icon`);
    image.hidden = !address;
    if (!address || address === this.address) return;
    this.address = address;
    const { width, height, placeholder } = thumbnail ?? { width: 198, height: 256 };
    const scale = Math.min(1, 184 / Math.max(width, height));
    Object.assign(image, { width: width * scale || 1, height: height * scale || 1 });
    if (placeholder) {
      const hash = Uint8Array.from(atob(placeholder), (letter) => letter.charCodeAt(0));
      image.style.backgroundImage = `url(${thumbHashToDataURL(hash)})`;
    }
    image.onload = () => image.style.removeProperty("background-image");
    image.onerror = () => {
      image.hidden = true;
    };
    image.src = address.replace(/^\//, "");
  }
}
