// Shows the pages that still build their own DOM nodes with static/lib.

import { effect } from "@preact/signals";
import { render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { feed, pause } from "../lib/live";
import type { PageProps } from "../lib/router";
import { session } from "../lib/session";
import { Markdown } from "../ui/layout";
import { toast } from "../ui/toast";

type Render = (page: object) => Promise<unknown>;

export const isOld = (found: Render) => found.name === "render";

function follow(signal: AbortSignal, topics: string | string[], refresh: () => Promise<void>, gap = 500) {
  let running = false;
  let again = false;
  async function run() {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again && !signal.aborted) {
        again = false;
        await refresh();
        await pause(gap);
      }
    } catch (error) {
      if ((error as { status?: number }).status !== 0) throw error;
    } finally {
      running = false;
    }
  }
  for (const topic of [topics, "open"].flat()) feed.addEventListener(topic, run, { signal });
  return run;
}

function prose(html: string) {
  const holder = document.createElement("div");
  render(<Markdown html={html} />, holder);
  return holder.firstChild;
}

Object.assign(window, { oldPages: { feed, toast, prose } });

export async function adapt(draw: Render) {
  const [old, { fill }] = await Promise.all(
    ["api", "dom"].map((name) => `/static/lib/${name}.js`).map((url) => import(url)),
  );
  effect(() => void Object.assign(old.session, session()));
  return function OldPage({ path }: PageProps) {
    const box = useRef<HTMLDivElement>(null);
    useLayoutEffect(() => {
      const leaving = new AbortController();
      const { signal } = leaving;
      box.current?.setAttribute("aria-busy", "true");
      draw({ path, signal, follow: follow.bind(null, signal) })
        .catch((error) => (error.status === undefined ? Promise.reject(error) : error.message))
        .then((content) => {
          if (signal.aborted) return;
          fill(box.current, content).removeAttribute("aria-busy");
          box.current?.querySelector<HTMLElement>("[autofocus]")?.focus();
        });
      return () => {
        leaving.abort();
        for (const open of document.querySelectorAll<HTMLDialogElement>("body > dialog")) open.close();
      };
    }, [path]);
    return <div class="old-page" ref={box} />;
  };
}
