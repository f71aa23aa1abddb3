// What both elements share: their attributes, which are also properties, and their events.

export class DocumentElement extends HTMLElement {
  static observedAttributes = ["api", "token", "document"];

  #changed = new Set();

  /** Call this once for each class, so that its attributes can be set as properties too. */
  static reflect(...names) {
    for (const name of names) {
      // biome-ignore lint/complexity/noThisInStatic: it is the subclass that gets the properties
      Object.defineProperty(this.prototype, name, {
        get() {
          return this.getAttribute(name) ?? "";
        },
        set(value) {
          if (value === null || value === undefined) this.removeAttribute(name);
          else this.setAttribute(name, value);
        },
      });
    }
  }

  constructor(styles) {
    super();
    this.attachShadow({ mode: "open" }).adoptedStyleSheets = [styles];
  }

  connectedCallback() {
    // A property that was set before this script loaded hides ours.
    for (const name of this.constructor.observedAttributes) {
      if (!Object.hasOwn(this, name)) continue;
      const value = this[name];
      delete this[name];
      this[name] = value;
    }
  }

  /** A host sets attributes one by one, so we tell `changed` of them together. */
  attributeChangedCallback(name, before, now) {
    if (before === now) return;
    if (!this.#changed.size) {
      queueMicrotask(() => {
        const names = this.#changed;
        this.#changed = new Set();
        this.changed(names);
      });
    }
    this.#changed.add(name);
  }

  /** Whom to ask about what, or null while the host has not said. */
  get source() {
    const [api, token, id] = ["api", "token", "document"].map((name) => this.getAttribute(name));
    return token && id ? { api, token, id } : null;
  }

  emit(name, detail) {
    const options = { detail, bubbles: true, composed: true };
    this.dispatchEvent(new CustomEvent(`thumbnailer-${name}`, options));
  }
}

DocumentElement.reflect(...DocumentElement.observedAttributes);
