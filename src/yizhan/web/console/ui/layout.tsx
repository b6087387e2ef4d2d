// The parts that a page is laid out with.

import { type ComponentChildren, Fragment } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatDate, localTime } from "../lib/format";
import { route } from "../lib/router";
import { Icon } from "./icon";

export type Tone = "good" | "warn" | "bad" | "accent";

interface Titled {
  title?: ComponentChildren;
  about?: ComponentChildren;
  children?: ComponentChildren;
}

/** The top of a page. Its children are the page's actions. */
export const Heading = ({ title, about, children }: Titled) => (
  <header class="page-head">
    <div>
      <h1>{title}</h1>
      {about && <p class="muted">{about}</p>}
    </div>
    {children && <div class="row">{children}</div>}
  </header>
);

export function Card({
  title,
  about,
  actions,
  children,
  ...rest
}: Titled & { actions?: ComponentChildren; class?: string }) {
  return (
    <section class={`card ${rest.class ?? ""}`}>
      {title && (
        <header>
          <div>
            <h2>{title}</h2>
            {about && <p class="muted">{about}</p>}
          </div>
          {actions && <div class="row">{actions}</div>}
        </header>
      )}
      {children}
    </section>
  );
}

export const Stats = ({
  tiles,
}: {
  tiles: { label: string; value: ComponentChildren; note?: ComponentChildren }[];
}) => (
  <div class="stats">
    {tiles.map(({ label, value, note }) => (
      <div class="card" key={label}>
        <div class="muted">{label}</div>
        <strong>{value}</strong>
        <small class="muted">{note}</small>
      </div>
    ))}
  </div>
);

export const Badge = ({ tone, children }: { tone?: Tone; children: ComponentChildren }) => (
  <span class={`badge ${tone ?? ""}`}>{children}</span>
);

/** A table's main cell: a name, with the first few lines about it. */
export const Described = ({ title, marks, children }: Omit<Titled, "about"> & { marks?: ComponentChildren }) => (
  <div class="described">
    <div class="row">
      <strong>{title}</strong>
      {marks}
    </div>
    <div class="muted">{children}</div>
  </div>
);

/** A remark that stands out from the page. */
export const Callout = ({ tone, children }: { tone?: Tone; children: ComponentChildren }) => (
  <div class={`callout ${tone ?? ""}`} role={tone === "bad" ? "alert" : "status"}>
    {children}
  </div>
);

/** Stands where there is nothing to show. Its children are what can be done about that. */
export const Empty = ({ title, about, icon = "inbox", children }: Titled & { icon?: string }) => (
  <div class="empty">
    <Icon name={icon} />
    <h2>{title}</h2>
    {about && <p class="muted">{about}</p>}
    {children}
  </div>
);

/** `at` is in seconds since the epoch. This year's dates leave the year to the tooltip. */
export function Time({ at, format }: { at: number; format?: Intl.DateTimeFormatOptions }) {
  const recent = localTime(at).slice(0, 4) === localTime(Date.now() / 1000).slice(0, 4);
  const short = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" } as const;
  return (
    <time dateTime={new Date(at * 1000).toISOString()} title={formatDate(at, { dateStyle: "full", timeStyle: "long" })}>
      {formatDate(at, format ?? (recent ? short : undefined))}
    </time>
  );
}

/** The lines that explain a turn, its verdict first. */
export const Trace = ({ lines }: { lines: string[] }) => (
  <ol class="trace">
    {lines.map((line, at) => (
      <li class="verbatim" key={at}>
        {line}
      </li>
    ))}
  </ol>
);

export const Facts = ({ pairs }: { pairs: [label: string, value: ComponentChildren][] }) => (
  <dl class="facts">
    {pairs.map(([label, value]) => (
      <Fragment key={label}>
        <dt>{label}</dt>
        <dd>{value}</dd>
      </Fragment>
    ))}
  </dl>
);

/** Links to a page's own parts. The current one is the longest that the address begins with, or else the first. */
export function Tabs({ label, links }: { label: string; links: { href: string; label: ComponentChildren }[] }) {
  const matching = links.filter(({ href }) => `${route.value.hash}/`.startsWith(`${href}/`));
  const current = matching.sort((a, b) => b.href.length - a.href.length)[0] ?? links[0];
  return (
    <nav class="tabs" aria-label={label}>
      {links.map((link) => (
        <a key={link.href} href={link.href} aria-current={link === current ? "page" : undefined}>
          {link.label}
        </a>
      ))}
    </nav>
  );
}

type Policy = { createHTML(html: string): string };
const { trustedTypes } = window as { trustedTypes?: { createPolicy(name: string, rules: Policy): Policy } };
const policy = trustedTypes?.createPolicy("markdown", { createHTML: (html) => html });

/** Only for HTML that the server made with `web.markdown.to_html`. Anywhere else, setting HTML throws. */
export function Markdown({ html }: { html: string }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (box.current) box.current.innerHTML = policy?.createHTML(html) ?? html;
  }, [html]);
  return <div class="prose" ref={box} />;
}
