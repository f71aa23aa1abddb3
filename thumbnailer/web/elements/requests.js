// Asks the API, and goes on asking through 202, 429 and outages.

const SILENCE_MS = 60_000;
const LONGEST_PAUSE_MS = 8000;
const UNREACHABLE = "The server cannot be reached. Trying again…";

/** An answer that asking again would not change. */
export class Refusal extends Error {
  constructor(status, problem) {
    super(problem?.detail ?? `The server answered with status ${status}.`);
    this.code = status === 401 ? "unauthorized" : (problem?.code ?? "refused");
  }
}

/** The API's address with a closing slash, so that a proxy's prefix is kept. */
export const rootOf = (api) => new URL((api || "/").replace(/\/?$/, "/"), document.baseURI);

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Returns the response with its whole body, or null if the connection failed. */
async function attempt({ api, token }, path, { body, signal }) {
  // Such a token could not be sent, and that would look like an outage.
  if (/[^ -~]/.test(token)) throw new Refusal(401, { detail: "The token is not valid." });
  try {
    const response = await fetch(new URL(`v1/${path}`, rootOf(api)), {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${token}` },
      body: body && JSON.stringify(body),
      signal: AbortSignal.any([signal, AbortSignal.timeout(SILENCE_MS)]),
    });
    const isJson = response.headers.get("Content-Type")?.includes("json");
    const content = await (isJson ? response.json() : response.blob());
    return { status: response.status, headers: response.headers, content };
  } catch {
    return null;
  }
}

/**
 * Returns `{ content, headers }` or throws a `Refusal`. `onOutage` gets words for the user after
 * each try, which are empty if the server answered.
 */
export async function request(source, path, options) {
  for (let failures = 0; ; ) {
    const answer = await attempt(source, path, options);
    options.signal.throwIfAborted();
    // A page of HTML is not ours, but perhaps a proxy's.
    const isDown =
      !answer ||
      answer.status >= 500 ||
      (answer.status === 200 && /html/.test(answer.content.type));
    options.onOutage?.(isDown ? UNREACHABLE : "");
    if (!isDown && answer.status === 200) return answer;
    if (!isDown && ![202, 408, 429].includes(answer.status)) {
      throw new Refusal(answer.status, answer.content);
    }
    const backOff = Math.min(500 * 2 ** (isDown ? failures++ : 0), LONGEST_PAUSE_MS);
    await pause(1000 * Number(answer?.headers.get("Retry-After")) || backOff);
  }
}
