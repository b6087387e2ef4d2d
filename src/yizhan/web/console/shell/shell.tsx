// The frame around every page: the menu, the tabs of the present place, and notices.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { t } from "#words";
import { api, loadSession } from "../lib/api";
import { ROLES } from "../lib/format";
import { offline, useTopic } from "../lib/live";
import { href, route } from "../lib/router";
import { type PageEntry, session } from "../lib/session";
import { Button } from "../ui/button";
import { closeDialogs, Dialog } from "../ui/dialog";
import { SelectField } from "../ui/fields";
import { Icon } from "../ui/icon";
import { Badge, Empty } from "../ui/layout";
import { menuCounts } from "../ui/notice";
import { NoticeModule, PageModule } from "./modules";
import { type Place, places } from "./places";
import { Preferences } from "./preferences";

function Count({ pages }: { pages: PageEntry[] }) {
  const count = pages.map(({ name }) => menuCounts.value[name]).find(Boolean);
  return count ? <Badge tone="accent">{count}</Badge> : null;
}

function chooseSpace(name: string) {
  sessionStorage.setItem("space", name);
  location.reload();
}

async function signOut() {
  await api.delete("/api/session");
  location.assign("/");
}

function Menu({ current, onChosen }: { current?: Place; onChosen?: () => void }) {
  const { name, role, spaces, space } = session();
  return (
    <div class="menu">
      {spaces.length > 1 && (
        <SelectField
          label={t("Space")}
          hideLabel
          options={spaces.map((name) => [name, t("Space: {name}", { name })])}
          value={space}
          onChange={chooseSpace}
        />
      )}
      <nav aria-label={t("Places")}>
        {places().map((place) => (
          <a
            key={place.name}
            href={href(place.pages.find(({ name }) => name === place.opens)?.name ?? place.pages[0].name)}
            data-place={place.name}
            aria-current={place.name === current?.name || undefined}
            onClick={onChosen}
          >
            <Icon name={place.icon} />
            {place.title}
            <Count pages={place.pages} />
          </a>
        ))}
      </nav>
      <a class="who" href={href("me")} title={t("My account")} onClick={onChosen}>
        <span class="avatar" aria-hidden="true">
          {name[0]}
        </span>
        <strong>{name}</strong>
        <Badge>{ROLES[role]}</Badge>
      </a>
      <div class="menu-foot">
        <Preferences />
        <Button kind="quiet" icon="leave" iconOnly label={t("Sign out")} onClick={signOut} />
      </div>
    </div>
  );
}

function PlaceTabs({ place, page }: { place: Place; page: PageEntry }) {
  const bar = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    bar.current?.querySelector(`[href="${href(page.name)}"]`)?.scrollIntoView({ block: "nearest", inline: "center" });
    // A count beside the menu's button narrows the bar.
  }, [page.name, Object.values(menuCounts.value).some(Boolean)]);
  return (
    <nav class="place-tabs" aria-label={t("Pages in {place}", { place: place.title })} ref={bar}>
      {place.pages.map((each) => (
        <a key={each.name} href={href(each.name)} aria-current={each.name === page.name ? "page" : undefined}>
          {each.title}
        </a>
      ))}
    </nav>
  );
}

export function Shell() {
  const { name, path, hash } = route.value;
  const { pages } = session();
  const page = name ? pages.find((each) => each.name === name) : pages[0];
  const place = places().find((each) => each.name === page?.group);
  const [menuOpen, setMenuOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  useTopic("session", loadSession);
  const closeMenu = () => setMenuOpen(false);

  useLayoutEffect(() => {
    document.title = page ? `${page.title} · ${t("Yizhan")}` : t("Yizhan");
  }, [page]);
  useLayoutEffect(() => {
    closeDialogs();
    main.current?.scrollTo(0, 0);
    // A tab within the page keeps the focus. After any other move, reading starts again from the page's top.
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [hash]);

  return (
    <div class="shell">
      <Button class="skip" label={t("Skip to the page")} onClick={() => main.current?.focus()} />
      <aside class="sidebar">
        <a class="brand" href="#/">
          <img src="/static/logo.svg" alt="" width={28} height={28} />
          {t("Yizhan")}
        </a>
        <Menu current={place} />
      </aside>
      <header class="topbar">
        <span class="menu-button">
          <Button kind="quiet" icon="menu" iconOnly label={t("Menu")} onClick={() => setMenuOpen(true)} />
          <Count pages={pages} />
        </span>
        {page && place && place.pages.length > 1 ? (
          <PlaceTabs place={place} page={page} />
        ) : (
          <strong>{page?.title ?? t("Yizhan")}</strong>
        )}
      </header>
      {menuOpen && (
        <div class="drawer">
          <Dialog title={t("Yizhan")} onClose={closeMenu}>
            <Menu current={place} onChosen={closeMenu} />
          </Dialog>
        </div>
      )}
      <main ref={main} tabIndex={-1} data-page={page?.name}>
        <div class="page" key={page?.name}>
          {page ? (
            <PageModule page={page} path={path} />
          ) : (
            <Empty title={t("There is no such page")} about={t("Or it is not for your role.")} />
          )}
        </div>
      </main>
      <section class="notices" aria-label={t("Notices")} aria-live="polite">
        {offline.value && <div class="offline">{t("Reconnecting…")}</div>}
        {pages.map(({ notice }) => notice && <NoticeModule key={notice} module={notice} />)}
      </section>
    </div>
  );
}
