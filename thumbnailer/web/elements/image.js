// <thumbnailer-image>: a blur, and then the sharpest picture for its size or the type's icon.

import { thumbHashToRGBA } from "thumbhash";
import { DocumentElement } from "./document-element.js";
import { make, styleSheet } from "./dom.js";
import css from "./image.css";
import { follow, unfollow } from "./lookups.js";
import { rootOf } from "./requests.js";

const STYLES = styleSheet(css);
const ICON = { width: 198, height: 256 };
const LONGEST_ID = 255;
const LONGEST_RETRY_MS = 60_000;
const MISSING = {
  code: "not_found",
  message: "There is no such document, or you may not view it.",
};

const nearView = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) target.setInView(isIntersecting);
  },
  { rootMargin: "300px", scrollMargin: "300px" },
);
const resized = new ResizeObserver((entries) => {
  for (const { target } of entries) target.fit();
});

/** A server that was not told of its proxy's prefix gives paths without it. */
function resolve(link, root) {
  const lacksPrefix = link.startsWith("/") && !link.startsWith(root.pathname);
  return new URL(lacksPrefix ? `.${link}` : link, root).href;
}

function blurOf(placeholder) {
  const hash = Uint8Array.from(atob(placeholder), (letter) => letter.charCodeAt(0));
  const { w: width, h: height, rgba } = thumbHashToRGBA(hash);
  const canvas = make("canvas", "placeholder", { width, height });
  canvas.getContext("2d").putImageData(new ImageData(Uint8ClampedArray.from(rgba), width), 0, 0);
  return canvas;
}

export class ThumbnailerImage extends DocumentElement {
  static observedAttributes = [...DocumentElement.observedAttributes, "alt"];

  #doc = null;
  #image = null;
  #shape = 1;
  #isInView = false;
  #isSettled = false;
  #failures = 0;

  constructor() {
    super(STYLES);
  }

  connectedCallback() {
    super.connectedCallback();
    nearView.observe(this);
    resized.observe(this);
  }

  disconnectedCallback() {
    nearView.unobserve(this);
    resized.unobserve(this);
    this.setInView(false);
  }

  changed(names) {
    // A new token may be another user's, and an image out of view would not find that out.
    const isUnchecked = names.has("token") && !this.#isInView;
    const isAnother = names.has("document") || names.has("api");
    if (isAnother || isUnchecked || !this.source) this.#clear("loading");
    if (this.#image) this.#image.alt = this.#description();
    if (names.size > 1 || !names.has("alt")) this.refresh();
  }

  /** Looks the document up again, as after it was replaced. The picture stays meanwhile. */
  refresh() {
    this.#isSettled = false;
    this.setInView(this.#isInView);
  }

  setInView(isInView) {
    this.#isInView = isInView;
    if (!isInView || !this.source || this.#isSettled) unfollow(this);
    // Such an id would make the server refuse the other images' lookup too.
    else if ([...this.document].length > LONGEST_ID) this.show(undefined);
    else follow(this);
  }

  /** `doc` is undefined if there is none to show. */
  show(doc, error = doc ? doc.error : MISSING) {
    const state = !doc ? "missing" : doc.thumbnail ? "ready" : error ? "failed" : "waiting";
    const isNews = state !== this.getAttribute("state");
    this.#isSettled = state !== "waiting";
    if (doc) this.#draw(doc, state);
    else this.#clear(state);
    if (isNews && error && state !== "ready") {
      this.emit("error", { code: error.code, message: error.message });
    }
  }

  /** Tells the browser how wide the picture is shown, so that it picks the right one. */
  fit() {
    const width = Math.min(this.clientWidth, this.clientHeight * this.#shape);
    if (this.#image && width) this.#image.sizes = `${Math.ceil(width)}px`;
  }

  #description() {
    return this.getAttribute("alt") ?? this.#doc.name.replace(/\p{Bidi_Control}/gu, "");
  }

  #clear(state) {
    this.#doc = this.#image = null;
    this.shadowRoot.replaceChildren();
    this.setAttribute("state", state);
  }

  #draw(doc, state) {
    const root = rootOf(this.api);
    const sizes = doc.thumbnail?.sizes ?? [
      { ...ICON, url: `${doc.link}&fallback=icon&v=${state}` },
    ];
    const srcset = sizes.map(({ url, width }) => `${resolve(url, root)} ${width}w`).join(", ");
    this.#doc = doc;
    if (srcset === this.#image?.srcset) return;

    // A link that was only renewed leads to the same picture, which then stays without a blur.
    const isOtherPicture = state !== this.getAttribute("state") || !this.#image;
    if (isOtherPicture) {
      this.#image = make("img", "image", { draggable: false });
      const blur = doc.thumbnail?.placeholder ? [blurOf(doc.thumbnail.placeholder)] : [];
      this.shadowRoot.replaceChildren(make("div", "frame", {}, ...blur, this.#image));
    }
    const [image, { width, height }] = [this.#image, sizes.at(-1)];
    this.#shape = width / height;
    image.parentElement.style.setProperty("--width", `${width}px`);
    image.parentElement.style.setProperty("--shape", this.#shape);
    image.alt = this.#description();
    image.onload = () => {
      image.previousElementSibling?.remove();
      this.#failures = 0;
      if (state === "ready" && image === this.#image) this.emit("load", { document: doc });
    };
    // Its link may have expired, or access to it ended. A lookup will tell.
    image.onerror = () => {
      image.removeAttribute("srcset");
      const delay = Math.min(500 * (2 ** this.#failures++ - 1), LONGEST_RETRY_MS);
      setTimeout(() => this.refresh(), delay);
    };
    this.fit();
    image.srcset = srcset;
    this.setAttribute("state", state);
  }
}

ThumbnailerImage.reflect("alt");
