// All that the gallery knows. Only the modules of this folder change it; those in views/ draw it.

/**
 * @typedef {object} View What the address asks for.
 * @property {string} filter One of `FILTERS`.
 * @property {string} search
 * @property {string[]} cursors One for each page before this one.
 * @property {string} id The document that is open, if any.
 * @property {number} pageNumber Which of its pages is shown.
 *
 * @typedef {object} Reader The pages of the open document.
 * @property {string} id
 * @property {string} edition It changes when the pictures may have.
 * @property {?number} count It is null until it is known.
 * @property {?boolean} isUncountable
 * @property {Map<string, {url: ?string, problem: ?string, isIncomplete: ?boolean}>} pictures
 *
 * @typedef {object} Page The server's latest answer. Uploads are never mixed into it.
 * @property {View} view What was asked.
 * @property {object[]} documents
 * @property {?string} next The cursor of the next page.
 * @property {boolean} omitsQueue Whether queued documents were left out, to show finished ones.
 *
 * @typedef {object} Upload A file added in this tab.
 * @property {string} id Its document's. Every try uses it, so none makes a second copy.
 * @property {string} subject Who added it. No other subject's token ever sends it.
 * @property {string} name
 * @property {?File} file A reload loses it.
 * @property {string} status waiting → sending → unsent or clash, or else its document's state. After
 *   a reload, one that never arrived is `missing`.
 * @property {?string} plan `create`, `replace` or `same`, once we know whether its name is in use.
 * @property {?object} namesake The other document of that name.
 * @property {?boolean} mayRename Whether it is to take another name, in place of a clash.
 * @property {?boolean} isInDoubt Whether a reload cut its answer off.
 * @property {number} progress How much of it is sent, from 0 to 1.
 * @property {string} problem Why it is unsent, or failed.
 * @property {number} triesLeft Above 0, an unsent file goes again when the server answers.
 * @property {?AbortController} sending
 * @property {?Promise} sent It settles when the present try has ended.
 */

export const HOME = { filter: "all", search: "", cursors: [], id: "", pageNumber: 1 };

export const state = {
  /** Whose tab this is. It outlasts an expired token, as their unsent files do. */
  subject: "",
  /** Empty while the sign-in form shows. */
  token: "",
  signInProblem: "",
  /** Whose token was refused for lacking `manage`, so that the advice can name them. */
  viewer: "",
  /** @type {View} */
  view: HOME,
  /** How far the view's list should be scrolled when it appears. */
  top: 0,
  /** @type {?Page} */
  page: null,
  /** The document of `view.id`, which need not be on the page. */
  opened: null,
  /** @type {?Reader} It is null if the server shows no pages. */
  reader: null,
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
