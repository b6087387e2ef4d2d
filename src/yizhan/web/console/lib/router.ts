// Addresses have the form #/page/part/part.

import { signal } from "@preact/signals";

export interface PageProps {
  /** The parts of the address after the page's name, decoded. */
  path: string[];
}

function decode(part: string) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function read() {
  const [name = "", ...path] = location.hash.slice(2).split("/").map(decode);
  return { name, path, hash: location.hash };
}

export const route = signal(read());

export const href = (...parts: (string | number)[]) => `#/${parts.map(encodeURIComponent).join("/")}`;

/** With `replace`, the Back button skips the address that is left. */
export function navigate(to: string, { replace = false } = {}) {
  if (replace) history.replaceState(null, "", to);
  else if (to !== location.hash) history.pushState(null, "", to);
  followAddress();
}

export function followAddress() {
  if (route.peek().hash !== location.hash) route.value = read();
}
