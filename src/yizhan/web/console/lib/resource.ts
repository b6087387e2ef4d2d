// Data from the server that keeps itself fresh.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, type Query, Refused } from "./api";
import { pause, useTopic } from "./live";

export interface Resource<T> {
  /** Undefined until it has first come. It stays while newer data loads. */
  data: T | undefined;
  error: Error | undefined;
  /** What is asked for has not come yet. A refresh does not count. */
  loading: boolean;
  reload(): Promise<void>;
}

export interface Freshness {
  /** Loads again when one of these changes. The page's `Page(topics=...)` must name them. */
  topics?: string | string[];
  /** Also looks this often, in milliseconds, for changes that signal nothing. */
  every?: number;
  /** The least time between two loads that topics cause, in milliseconds. */
  gap?: number;
}

interface Outcome<T> {
  key?: string;
  data?: T;
  error?: Error;
}

/** Runs `load` now, whenever `key` changes, and after a lost link. With a null key, it loads nothing. */
export function useLoad<T>(key: string | null, load: () => Promise<T>, freshness: Freshness = {}): Resource<T> {
  const { topics = [], every, gap = 500 } = freshness;
  const [outcome, setOutcome] = useState<Outcome<T>>({});
  const state = useRef({ key, load, asked: 0, shown: 0, running: false, again: false }).current;
  Object.assign(state, { key, load });

  async function reload() {
    const { key } = state;
    if (key === null) return;
    const request = ++state.asked;
    const found = await state.load().then(
      (data): Outcome<T> => ({ data }),
      (error): Outcome<T> => ({ error }),
    );
    if (key !== state.key || request < state.shown) return;
    state.shown = request;
    if (found.error && !(found.error instanceof Refused)) reportError(found.error);
    // An outage leaves what is shown in place. A refusal means that it is gone, or no longer ours to see.
    const passing = found.error instanceof Refused && (found.error.status === 0 || found.error.status >= 500);
    setOutcome((before) => ({ ...(passing && before.key === key && { data: before.data }), ...found, key }));
  }

  async function refresh() {
    state.again = true;
    if (state.running) return;
    state.running = true;
    while (state.again) {
      state.again = false;
      await reload();
      await pause(gap);
    }
    state.running = false;
  }

  useTopic([topics, "open"].flat(), refresh);
  useLayoutEffect(() => {
    state.key = key;
    reload();
    const timer = every && setInterval(() => document.hidden || refresh(), every);
    return () => {
      clearInterval(timer);
      state.key = null;
    };
  }, [key, every]);

  const current = outcome.key === key;
  const data = key === null ? undefined : outcome.data;
  return { data, error: current ? outcome.error : undefined, loading: key !== null && !current, reload };
}

/** The answer to a GET. When only the query changes, the old answer stays until the new one has come. */
export function useResource<T>(path: string | null, options: Freshness & { query?: Query } = {}): Resource<T> {
  const load = async () => ({ path, answer: await api.get<T>(path ?? "", options.query) });
  const { data, ...rest } = useLoad(path && JSON.stringify([path, options.query]), load, options);
  return { ...rest, data: data?.path === path ? data?.answer : undefined };
}
