import "./chat.css";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { api, Dialog, Failure, href, Loading, type Paged, session, useLoad } from "#console";
import { t } from "#words";
import type { Message } from "./bubbles";
import { Composer } from "./composer";
import { Bar, CONVERSATIONS, type Conversation, ConversationList } from "./conversations";
import { Thread } from "./thread";
import { forget, outbox } from "./unsent";

const LOOK_EVERY = 1500;

/** The first few pages of a list, as one. */
async function firstPages<Page extends Paged<unknown>>(path: string, count: number) {
  let found = await api.get<Page>(path);
  for (let page = 1; page < count && found.next !== null; page++) {
    const more = await api.get<Page>(path, { cursor: found.next });
    found = { ...more, items: [...found.items, ...more.items] };
  }
  return found;
}

export default function Chat() {
  const [pages, setPages] = useState({ conversations: 1, messages: 1 });
  const [listOpen, setListOpen] = useState(false);

  async function load() {
    // One that had arrived by now and is not among these messages went to another conversation.
    const arrived = outbox.peek().flatMap(({ key, arrived }) => (arrived ? key : []));
    const [conversations, messages] = await Promise.all([
      firstPages<Paged<Conversation> & { current: Conversation | null }>(CONVERSATIONS, pages.conversations),
      firstPages<Paged<Message>>("/api/chat/messages", pages.messages),
    ]);
    return { conversations, messages, settled: [...arrived, ...messages.items.map(({ key }) => key)] };
  }

  const { data, error, reload } = useLoad(JSON.stringify(pages), load, { topics: "chat", gap: 50 });
  const answering = data?.messages.items.some(({ state }) => state === "waiting") ?? false;
  const expecting = answering || outbox.value.some(({ arrived }) => arrived);
  const current = data?.conversations.current ?? null;

  useLayoutEffect(() => forget(data?.settled ?? []), [data]);
  useLayoutEffect(() => setPages((before) => ({ ...before, messages: 1 })), [current?.number]);
  // A turn that ends in silence posts nothing, so nothing announces its end.
  useEffect(() => {
    const timer = expecting ? setTimeout(reload, LOOK_EVERY) : undefined;
    return () => clearTimeout(timer);
  }, [expecting, data, error]);

  function more(list: keyof typeof pages) {
    if (data && data[list].next !== null) return () => setPages({ ...pages, [list]: pages[list] + 1 });
  }

  const done = () => reload().then(() => setListOpen(false));
  const list = <ConversationList items={data?.conversations.items ?? []} onOlder={more("conversations")} done={done} />;
  const messages = data?.messages.items.toReversed();
  return (
    <div class="chat">
      {listOpen ? (
        <div class="drawer">
          <Dialog title={t("Conversations")} onClose={() => setListOpen(false)}>
            {list}
          </Dialog>
        </div>
      ) : (
        list
      )}
      <div class="chat-pane">
        <Bar current={current} empty={!messages?.length} onList={() => setListOpen(true)} done={done} />
        {!session().has_password && session().by_link && (
          <a class="chat-nudge" href={href("me")}>
            {t("Set a password, so that you can sign in again.")}
          </a>
        )}
        {messages ? (
          <Thread key={current?.number} messages={messages} answering={answering} onEarlier={more("messages")} />
        ) : (
          <div class="chat-scroll">{error ? <Failure error={error} retry={reload} /> : <Loading />}</div>
        )}
        <Composer answering={answering} />
      </div>
    </div>
  );
}
