// The JSON API, and the live feed of changes.

import { language, t } from "./words.js";

export class Refused extends Error {
  /** `status` is 0 when the server could not be reached. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** What /api/session gave, and the chosen space. */
export const session = {};

export const isRunning = (plugin) => session.plugins.includes(plugin);

export async function loadSession() {
  const found = await call("GET", "/api/session");
  const chosen = sessionStorage.getItem("space");
  if (found) Object.assign(session, found, { space: found.spaces.includes(chosen) ? chosen : found.spaces[0] });
  return found;
}

/** An address in the chosen space, for links and downloads too. */
export function address(path, query = {}) {
  const given = Object.entries({ space: session.space, ...query }).filter(([, value]) => value != null);
  return `${path}?${new URLSearchParams(given)}`;
}

async function call(method, path, body, query, key) {
  const json = body !== undefined && !(body instanceof FormData);
  const headers = { "Accept-Language": language, "X-CSRF-Token": session.csrf ?? "", ...(json && { "Content-Type": "application/json" }), ...(key && { "Idempotency-Key": key }) };
  let response, text;
  try {
    response = await fetch(address(path, query), { method, headers, body: json ? JSON.stringify(body) : body });
    text = await response.text();
  } catch {
    throw new Refused(t("The server cannot be reached.", "无法连接服务器。"), 0);
  }
  const answer = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok) return answer;
  if (response.status === 401 && session.name && !changingAccess) location.reload();
  throw new Refused(answer?.error?.message ?? t("The server failed. See its log.", "服务器出错，请查看日志。"), response.status);
}

export const randomId = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("");

/** The keys of posts that have not been seen to work. One that is sent again takes its key, and so creates nothing twice. */
const unconfirmed = new Map();

async function post(path, body, key) {
  const request = JSON.stringify([session.space, path, body]);
  if (!unconfirmed.has(request)) unconfirmed.set(request, key ?? randomId());
  const answer = await call("POST", path, body, undefined, unconfirmed.get(request));
  unconfirmed.delete(request);
  return answer;
}

/** Each resolves to the decoded answer or throws Refused, which shows as a toast if nothing catches it. */
export const api = {
  get: (path, query) => call("GET", path, undefined, query),
  post,
  put: (path, body) => call("PUT", path, body),
  patch: (path, body) => call("PATCH", path, body),
  delete: (path) => call("DELETE", path),
};

let changingAccess = null;

/** For a request that replaces this browser's own session. */
export async function changeAccess(request) {
  changingAccess = request().then(loadSession);
  await changingAccess.finally(() => (changingAccess = null));
}

export const { feed } = window.oldPages;
