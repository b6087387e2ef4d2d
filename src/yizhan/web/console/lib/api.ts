// The JSON API.

import { t } from "#words";
import { language } from "./language";
import { type Session, signedIn } from "./session";

export type Query = Record<string, string | number | boolean | null | undefined>;

/** One page of a list. */
export interface Paged<T> {
  items: T[];
  next: string | number | null;
}

export class Refused extends Error {
  constructor(
    message: string,
    /** 0 when the server could not be reached. */
    readonly status = 422,
    /** What is wrong with each field, by its dotted name. */
    readonly fields: Record<string, string> = {},
  ) {
    super(message);
  }
}

/** An address in the chosen space, for links and downloads too. */
export function address(path: string, query: Query = {}) {
  const given = Object.entries({ space: signedIn.peek()?.space, ...query }).filter(([, value]) => value != null);
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("");

async function call<T>(method: string, path: string, body?: unknown, query?: Query, key?: string): Promise<T> {
  const raw = body === undefined || body instanceof FormData;
  const headers = {
    "Accept-Language": language,
    "X-CSRF-Token": signedIn.peek()?.csrf ?? "",
    ...(!raw && { "Content-Type": "application/json" }),
    ...(key && { "Idempotency-Key": key }),
  };
  let response: Response;
  let text: string;
  try {
    response = await fetch(address(path, query), { method, headers, body: raw ? body : JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new Refused(t("The server cannot be reached."), 0);
  }
  const answer = text && response.headers.get("content-type")?.includes("json") ? JSON.parse(text) : null;
  if (response.ok) return answer;
  if (response.status === 401 && signedIn.peek() && !changingAccess) location.reload();
  const { message = t("The server failed. See its log."), fields } = answer?.error ?? {};
  throw new Refused(message, response.status, fields ?? {});
}

/** The keys of posts that have not been seen to work. One that is sent again keeps its key, so nothing is made twice. */
const unconfirmed = new Map<string, string>();

async function post<T = null>(path: string, body?: unknown, key?: string): Promise<T> {
  if (body instanceof FormData) return call("POST", path, body, undefined, key ?? randomId());
  const request = JSON.stringify([signedIn.peek()?.space, path, body]);
  if (!unconfirmed.has(request)) unconfirmed.set(request, randomId());
  const answer = await call<T>("POST", path, body, undefined, key ?? unconfirmed.get(request));
  unconfirmed.delete(request);
  return answer;
}

/** Each resolves to the decoded answer or throws Refused, which shows as a toast if nothing catches it. */
export const api = {
  get: <T>(path: string, query?: Query) => call<T>("GET", path, undefined, query),
  post,
  put: <T = null>(path: string, body?: unknown) => call<T>("PUT", path, body),
  patch: <T = null>(path: string, body?: unknown) => call<T>("PATCH", path, body),
  delete: <T = null>(path: string, query?: Query) => call<T>("DELETE", path, undefined, query),
};

/** Leaves the last session in place if it has ended: the caller then reloads the console. */
export async function loadSession() {
  const found = await api.get<Omit<Session, "space"> | null>("/api/session");
  if (!found) return null;
  const chosen = sessionStorage.getItem("space");
  const fresh = { ...found, space: found.spaces.find((name) => name === chosen) ?? found.spaces[0] ?? "" };
  if (JSON.stringify(fresh) !== JSON.stringify(signedIn.peek())) signedIn.value = fresh;
  return fresh;
}

export let changingAccess: Promise<unknown> | null = null;

/** For a request that replaces this browser's own session. */
export async function changeAccess(request: () => Promise<unknown>) {
  changingAccess = request().then(loadSession);
  try {
    await changingAccess;
  } finally {
    changingAccess = null;
  }
}
