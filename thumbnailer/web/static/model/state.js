// All that the gallery knows. Only the modules of this folder change it; those in views/ draw it.

/**
 * @typedef {object} View What the address asks for.
 * @property {string} filter One of `FILTERS`.
 * @property {string} search
 * @property {string[]} cursors One for each page before this one.
 * @property {string} id The document that is open, if any.
 * @property {number} pageNumber Which of its pages is shown.
 *
 * @typedef {object} Page The server's latest answer. Uploads are never mixed into it.
 * @property {View} view What was asked.
 * @property {object[]} documents
 * @property {?string} next The cursor of the next page.
 * @property {boolean} omitsQueue Whether queued documents were left out, to show finished ones.
 *
 * @typedef {object} Upload A file added in this tab.
 * @property {number} id
 * @property {number} addition Files that were chosen or dropped together share it.
 * @property {string} subject Who added it. No other subject's token ever sends it.
 * @property {string} name
 * @property {File} file
 * @property {?string} replaces The document of which it is a new version, if it is one.
 * @property {string} status waiting → sending → unsent, or else its document's state.
 * @property {?string} documentId It is known once the file has arrived.
 * @property {?boolean} wasThere Whether that document had this name and content before.
 * @property {number} progress How much of it is sent, from 0 to 1.
 * @property {string} problem Why it is unsent, or failed.
 * @property {number} triesLeft Above 0, an unsent file goes again when the server answers.
 * @property {?AbortController} sending
 */

export const HOME = { filter: "all", search: "", cursors: [], id: "", pageNumber: 1 };

export const state = {
  /** Whose tab this is. It outlasts an expired token, as their unsent files do. */
  subject: "",
  /** Empty while the sign-in form shows. */
  token: "",
  signInProblem: "",
  /** Whose token was refused, so that the advice can name them. */
  refusedSubject: "",
  /** @type {View} */
  view: HOME,
  /** How far the view's list should be scrolled when it appears. */
  top: 0,
  /** @type {?Page} */
  page: null,
  /** The document of `view.id`, which need not be on the page. */
  opened: null,
  /** The `id` and `name` of each selected document, by its id. They may be on any page. */
  selected: new Map(),
  /** @type {?{done: number, total: number, isStopped: boolean}} */
  deletion: null,
  /** @type {Upload[]} Oldest first. */
  uploads: [],
  foldersBeingRead: 0,
  /** The ids of the documents that were retried, and have not settled again. */
  retried: [],
  /** Why the last refresh failed. */
  outage: "",
  /** Why the last action failed. */
  notice: "",
};

const listeners = [];

export function update(changes) {
  Object.assign(state, changes);
  for (const listener of listeners) listener(changes);
}

/** `listener` gets the fields that were set. */
export function onUpdate(listener) {
  listeners.push(listener);
}

export const notify = (notice) => update({ notice });
