// The public API, as the gallery uses it. Addresses are relative, so a proxy's prefix works.

export const MAX_LOOKUP = 200;
/** The states of a document that has neither a picture nor an error yet. */
export const UNFINISHED = ["pending", "queued", "processing"];

// Longer than the server makes any request wait.
const SILENCE_MS = 60_000;
const NO_ANSWER = 0;
// For an answer with no words of ours, such as a proxy's.
const MESSAGES = {
  [NO_ANSWER]: "The server cannot be reached.",
  413: "The file is larger than the server accepts.",
};

export class ApiError extends Error {
  constructor(status, problem) {
    super(problem?.detail ?? MESSAGES[status] ?? `The server answered with status ${status}.`);
    this.status = status;
    this.code = problem?.code;
    this.field = problem?.field;
    this.isUnanswered = status === NO_ANSWER;
    // Not every 403: a proxy may refuse one file so.
    this.isAboutToken = status === 401 || this.code === "insufficient_scope";
    this.isTemporary = [NO_ANSWER, 408, 429].includes(status) || status >= 500;
  }
}

/** Not `fetch`, which cannot tell how much of a file has gone. */
function call(token, method, path, { body, headers, signal, onProgress } = {}) {
  signal?.throwIfAborted();
  const request = new XMLHttpRequest();
  const abort = () => request.abort();
  let silence = setTimeout(abort, SILENCE_MS);
  request.open(method, `v1/${path}`);
  request.responseType = "json";
  for (const header of Object.entries({ Authorization: `Bearer ${token}`, ...headers })) {
    request.setRequestHeader(...header);
  }
  request.upload.onprogress = ({ loaded, total }) => {
    clearTimeout(silence);
    silence = setTimeout(abort, SILENCE_MS);
    if (total) onProgress?.(loaded / total);
  };
  signal?.addEventListener("abort", abort);
  return new Promise((resolve, reject) => {
    request.onloadend = () => {
      clearTimeout(silence);
      const { status, response } = request;
      // A 200 without JSON is not ours: a proxy's sign-in page, say.
      const isOurs = status === 204 || (status >= 200 && status < 300 && response);
      if (isOurs) resolve({ ...response, status });
      else reject(new ApiError(status, response));
    };
    request.send(body);
  });
}

const documentPath = (id) => `documents/${encodeURIComponent(id)}`;

export const retry = (token, id) => call(token, "POST", `${documentPath(id)}/retry`);
export const remove = (token, id) => call(token, "DELETE", documentPath(id));

export const list = (token, query, signal) =>
  call(token, "GET", `documents?${new URLSearchParams(query)}`, { signal });

/** Returns a map by id, without the missing and the hidden. */
export async function lookUp(token, ids, signal) {
  if (!ids.length) return new Map();
  const body = JSON.stringify({ ids });
  const { documents } = await call(token, "POST", "lookup", { body, signal });
  return new Map(documents.map((doc) => [doc.id, doc]));
}

/** Returns the document's `id`, and the `status` 200 if it had that name and content already. */
export function put(token, { replaces, name, file }, options) {
  const query = new URLSearchParams({ name });
  if (!replaces) return call(token, "POST", `documents?${query}`, { body: file, ...options });
  // A document that was deleted meanwhile must not come back.
  const more = { body: file, headers: { "If-Match": "*" }, ...options };
  return call(token, "PUT", `${documentPath(replaces)}?${query}`, more);
}
