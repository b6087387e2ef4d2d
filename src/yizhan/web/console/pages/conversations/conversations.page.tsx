import type { ComponentChildren } from "preact";
import {
  Badge,
  Button,
  Card,
  Empty,
  Form,
  Heading,
  href,
  Loaded,
  navigate,
  type PageProps,
  Pager,
  session,
  TextField,
  Time,
  usePaged,
  useResource,
} from "#console";
import { t } from "#words";
import { TOPICS } from "./messages";
import { Transcript } from "./transcript";
import "./conversations.css";

interface Chat {
  id: string;
  name: string;
  is_group: boolean;
  last_at: number;
  latest: string;
  taken_over: boolean;
}

interface Hit {
  message: number;
  chat: string;
  chat_name: string;
  speaker: string;
  text: string;
  at: number;
  opens: boolean;
}

function Row(props: { to: string; name: string; at: number; text: string; children: ComponentChildren }) {
  const [initial] = props.name.replace(/^[\w-]+:/, "");
  return (
    <a class="conversations-row" href={props.to}>
      <span class="avatar" aria-hidden="true">
        {initial}
      </span>
      <div class="row">
        <strong>{props.name}</strong>
        {props.children}
        <Time at={props.at} />
      </div>
      <p class="muted">{props.text}</p>
    </a>
  );
}

function Chats() {
  const list = usePaged<Chat>("/api/conversations", { topics: TOPICS, gap: 1500, every: 10000 });
  const none =
    session().role === "owner" ? (
      <Empty title={t("Nobody has written yet")} about={t("Chats from every channel appear here.")}>
        <Button label={t("Ask something yourself")} href={href("chat")} />
      </Empty>
    ) : (
      <Empty title={t("No chat is handed to you")} about={t("One appears here while its question waits for you.")} />
    );
  const row = ({ id, name, is_group, last_at, latest, taken_over }: Chat) => (
    <Row key={id} to={href("conversations", "chat", id)} name={name || id} at={last_at} text={latest}>
      {name && <small class="muted">{id}</small>}
      {is_group && <Badge>{t("Group")}</Badge>}
      {taken_over && <Badge tone="accent">{t("Taken over")}</Badge>}
    </Row>
  );
  return (
    <>
      <Loaded resource={list}>{({ items }) => (items.length ? items.map(row) : none)}</Loaded>
      <Pager list={list} />
    </>
  );
}

function Hits({ q }: { q: string }) {
  const hits = useResource<Hit[]>("/api/conversations/search", { query: { q } });
  const about = t("A message can be found once its chat has been quiet for a few minutes.");
  const row = ({ message, chat, chat_name, speaker, text, at, opens }: Hit) => {
    const to = opens ? href("conversations", "chat", chat, message) : href("inbox", "closed");
    return (
      <Row key={message} to={to} name={speaker} at={at} text={text}>
        <small class="muted">{chat_name === speaker ? chat : chat_name || chat}</small>
      </Row>
    );
  };
  return (
    <Loaded resource={hits} empty={<Empty icon="search" title={t("Nothing matches")} about={about} />}>
      {(found) => found.map(row)}
    </Loaded>
  );
}

export default function Conversations({ path: [view, value, message] }: PageProps) {
  if (view === "chat" && value) return <Transcript key={value} chat={value} around={Number(message) || null} />;
  const query = (view === "search" && value) || "";
  const search = ({ q }: { q: string }) => navigate(q ? href("conversations", "search", q) : href("conversations"));
  const label = t("Search messages");
  return (
    <>
      <Heading title={t("Conversations")} about={t("Read what was said and why, and step in.")}>
        <search class="conversations-search">
          <Form key={query} submit={t("Search")} onSubmit={search}>
            <TextField
              name="q"
              type="search"
              label={label}
              placeholder={label}
              initial={query}
              maxLength={500}
              autofocus={Boolean(query)}
              hideLabel
            />
          </Form>
        </search>
      </Heading>
      <Card class="conversations-list">{query ? <Hits q={query} /> : <Chats />}</Card>
    </>
  );
}
