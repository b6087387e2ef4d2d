import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import {
  api,
  ask,
  Badge,
  Button,
  Card,
  canOpen,
  Empty,
  formatDate,
  Heading,
  href,
  Loaded,
  Markdown,
  type PagedList,
  type PageProps,
  Pager,
  session,
  Tabs,
  Time,
  toast,
  usePaged,
} from "#console";
import { t } from "#words";
import { Earlier, ItemCard, Outcome } from "./card";
import { Choices } from "./choices";
import type { Item } from "./item";
import "./inbox.css";

const SETTLE_MS = 700;
const QUEUES = ["worker", "gateway", "memory", "terminal"].map((queue) => `jobs:${queue}`);

const FAILURES: Record<string, string> = { send: t("Reply not delivered"), turn: t("Message not answered") };

interface DeadLetter {
  id: number;
  kind: string;
  chat: string;
  chat_name: string;
  failed_at: number;
  error: string;
  html: string;
}

function Cards<Row>(props: {
  list: PagedList<Row>;
  empty: ComponentChildren;
  children: (rows: Row[]) => ComponentChildren;
}) {
  return (
    <div class="inbox-list">
      <Loaded resource={props.list}>
        {({ items }) => (items.length ? props.children(items) : <Card>{props.empty}</Card>)}
      </Loaded>
      <Pager list={props.list} />
    </div>
  );
}

/** `above` changes when something pushes this card's buttons up or down. */
function WaitingCard({ item, above, reload }: { item: Item; above: string; reload: () => Promise<void> }) {
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(above), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [above]);
  return (
    <ItemCard item={item}>
      <Earlier item={item} />
      <div class="row inbox-foot">
        <Choices item={item} moving={settled !== above} reload={reload} />
        <small class="muted">{t("Expires {when}", { when: formatDate(item.expires) })}</small>
      </div>
    </ItemCard>
  );
}

function Waiting() {
  const list = usePaged<Item>("/api/inbox", { topics: ["approvals", ...QUEUES], gap: 1000 });
  const { role, name } = session();
  const about =
    role === "owner"
      ? t("Drafts, questions for staff, risky tools and paused workflows come here.")
      : t("Questions and drafts come here once an owner has put {identity} in the group that takes them.", {
          identity: `web:${name}`,
        });
  const empty = (
    <Empty title={t("Nothing is waiting for you")} about={about}>
      {canOpen("helpdesk") && <Button label={t("Choose who takes questions")} href={href("helpdesk")} />}
    </Empty>
  );
  const shape = (items: Item[]) => items.map((each) => `${each.id}+${each.conversation?.later.length}`).join();
  return (
    <Cards list={list} empty={empty}>
      {(items) =>
        items.map((item, at) => (
          <WaitingCard key={item.id} item={item} above={shape(items.slice(0, at + 1))} reload={list.reload} />
        ))
      }
    </Cards>
  );
}

function Decided() {
  const list = usePaged<Item>("/api/inbox/closed", { topics: "approvals", gap: 1000 });
  return (
    <Cards list={list} empty={<Empty title={t("Nothing has been decided lately")} />}>
      {(items) =>
        items.map((item) => (
          <ItemCard key={item.id} item={item}>
            <Outcome item={item} />
          </ItemCard>
        ))
      }
    </Cards>
  );
}

function DeadLetterCard({ letter, reload }: { letter: DeadLetter; reload: () => Promise<void> }) {
  const path = `/api/inbox/dead/${letter.id}`;
  async function replay() {
    await api.post(`${path}/replay`);
    toast(t("Trying again"));
    await reload();
  }
  const discard = () =>
    ask({
      title: t("Give up on this for good?"),
      submit: t("Discard"),
      danger: true,
      onSubmit: () => api.delete(path).then(reload),
    });
  return (
    <article class="card inbox-card">
      <div class="row inbox-head">
        <Badge tone="bad">{FAILURES[letter.kind] ?? t("Failed job: {kind}", { kind: letter.kind })}</Badge>
        {letter.chat && (
          <a href={href("conversations", "chat", letter.chat)}>
            {t("Open the chat with {name}", { name: letter.chat_name || letter.chat })}
          </a>
        )}
        <Time at={letter.failed_at} />
      </div>
      <p class="problem verbatim">{letter.error}</p>
      {letter.html && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a long reply is scrolled with the keyboard.
        <div class="inbox-asked" tabIndex={0}>
          <Markdown html={letter.html} />
        </div>
      )}
      <div class="row">
        <Button kind="primary" label={t("Replay")} onClick={replay} />
        <Button kind="quiet" label={t("Discard")} onClick={discard} />
      </div>
    </article>
  );
}

function DeadLetters() {
  const list = usePaged<DeadLetter>("/api/inbox/dead", { topics: QUEUES, gap: 1000 });
  const about = t("A reply that cannot be delivered waits here, to be tried again.");
  return (
    <Cards list={list} empty={<Empty title={t("Nothing has failed")} about={about} />}>
      {(letters) => letters.map((letter) => <DeadLetterCard key={letter.id} letter={letter} reload={list.reload} />)}
    </Cards>
  );
}

export default function Inbox({ path: [part] }: PageProps) {
  const owner = session().role === "owner";
  const links = [
    { href: href("inbox"), label: t("Waiting") },
    { href: href("inbox", "closed"), label: t("Decided") },
    ...(owner ? [{ href: href("inbox", "dead"), label: t("Dead letters") }] : []),
  ];
  return (
    <>
      <Heading title={t("Inbox")} about={t("What needs a person.")} />
      <Tabs label={t("Parts of the inbox")} links={links} />
      {part === "closed" ? <Decided /> : part === "dead" && owner ? <DeadLetters /> : <Waiting />}
    </>
  );
}
