// The one WebSocket, which says what has changed.

import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { address, changingAccess, loadSession } from "./api";
import { signedIn } from "./session";

const ACCESS_CHANGED = 4401;

export const offline = signal(false);

/** Fires an event for each topic, and `open` whenever the link is made. */
export const feed = new EventTarget();

export const pause = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export function connect(failures = 0) {
  const socket = new WebSocket(location.origin.replace(/^http/, "ws") + address("/api/live"));
  let failed = failures;
  socket.onopen = () => {
    failed = 0;
    offline.value = false;
    feed.dispatchEvent(new Event("open"));
  };
  socket.onmessage = ({ data }) => {
    const detail = JSON.parse(data);
    feed.dispatchEvent(new CustomEvent(detail.topic, { detail }));
  };
  socket.onclose = async ({ code }) => {
    const before = signedIn.peek();
    if (code !== ACCESS_CHANGED) {
      offline.value = true;
      await pause(Math.min(10_000, 300 * 2 ** failed));
    }
    await Promise.allSettled([changingAccess]);
    const found = await loadSession().catch(() => before);
    if (found?.role === before?.role && found?.name === before?.name) connect(failed + 1);
    else location.reload();
  };
}

/** Calls `listener` with each message of these topics, while the component is shown. */
export function useTopic<Message = unknown>(topics: string | string[], listener: (message: Message) => void) {
  const latest = useRef(listener);
  latest.current = listener;
  const names = [topics].flat().join(" ");
  useLayoutEffect(() => {
    const leaving = new AbortController();
    const hear = (event: Event) => latest.current((event as CustomEvent).detail);
    for (const name of names.split(" ")) feed.addEventListener(name, hear, { signal: leaving.signal });
    return () => leaving.abort();
  }, [names]);
}
