/** An error whose `refusal` is a key of REFUSALS in tab.py. */
export function refuse(refusal, cause) {
  return Object.assign(new Error(String(cause?.stack ?? cause ?? refusal)), { refusal });
}
