// The public API, as the gallery uses it. Addresses are relative, so a path prefix works.

const TOKEN_KEY = "thumbnailer-token";

export const session = {
  get token() {
    return sessionStorage.getItem(TOKEN_KEY);
  },
  set token(value) {
    sessionStorage.setItem(TOKEN_KEY, value);
  },
};

async function call(method, path, body) {
  const headers = { Authorization: `Bearer ${session.token}` };
  const response = await fetch(`v1/${path}`, { method, headers, body });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.detail ?? response.statusText), { status: response.status });
}

const documentPath = (id) => `documents/${encodeURIComponent(id)}`;

export const list = (query) => call("GET", `documents?${new URLSearchParams(query)}`);
export const lookUp = (ids) => call("POST", "lookup", JSON.stringify({ ids }));
export const retry = (id) => call("POST", `${documentPath(id)}/retry`);
export const remove = (id) => call("DELETE", documentPath(id));
export const upload = (id, file) =>
  call("PUT", `${documentPath(id)}?${new URLSearchParams({ name: file.name })}`, file);
