// Loads a page's code when it is first shown, and keeps its faults from the rest of the console.

import type { ComponentChildren, ComponentType } from "preact";
import { useErrorBoundary, useLayoutEffect, useState } from "preact/hooks";
import { t } from "#words";
import type { PageProps } from "../lib/router";
import { type PageEntry, session } from "../lib/session";
import { Failure, Loading } from "../ui/loaded";

type Loaded = { Component?: ComponentType<PageProps>; parts?: Record<string, ComponentType>; error?: Error };

const loaded = new Map<string, Loaded>();

function addStyle(href: string) {
  return new Promise((settle) => {
    const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href });
    link.onload = link.onerror = settle;
    document.head.append(link);
  });
}

async function load(module: string, styles: string[]): Promise<Loaded> {
  try {
    const [{ default: found, ...parts }] = await Promise.all([import(module), ...styles.map(addStyle)]);
    const result = { Component: found, parts };
    loaded.set(module, result);
    return result;
  } catch (error) {
    reportError(error);
    return { error: new Error(t("The connection may be down, or Yizhan may have been updated.")) };
  }
}

function useModule(module: string, styles: string[]) {
  const [found, setFound] = useState(loaded.get(module));
  useLayoutEffect(() => void (found || load(module, styles).then(setFound)), []);
  return found ?? {};
}

function Boundary({ children, silent }: { children: ComponentChildren; silent?: boolean }) {
  const [error, reset] = useErrorBoundary((thrown) => reportError(thrown));
  if (!error) return <>{children}</>;
  return silent ? null : <Failure error={error} retry={reset} />;
}

export function PageModule({ page, path }: PageProps & { page: PageEntry }) {
  const { Component, error } = useModule(page.module, page.styles);
  // A browser does not fetch a module again once it has failed.
  if (error) return <Failure error={error} retry={() => location.reload()} />;
  return Component ? (
    <Boundary>
      <Component path={path} />
    </Boundary>
  ) : (
    <Loading />
  );
}

function Part({ page, name, props }: { page: PageEntry; name: string; props: object }) {
  const { parts, error } = useModule(page.module, page.styles);
  if (error) return <Failure error={error} retry={() => location.reload()} />;
  const Component = parts?.[name];
  return Component ? <Component {...props} /> : !parts && <Loading />;
}

/** A component that another page's module exports by name. It shows nothing if that page is off or not allowed. */
export function PagePart({ page, ...part }: { page: string; name: string; props: object }) {
  const found = session().pages.find(({ name }) => name === page);
  return found ? <Part key={page} page={found} {...part} /> : null;
}

export function NoticeModule({ module }: { module: string }) {
  const { Component } = useModule(module, []);
  return Component ? (
    <Boundary silent>
      <Component path={[]} />
    </Boundary>
  ) : null;
}
