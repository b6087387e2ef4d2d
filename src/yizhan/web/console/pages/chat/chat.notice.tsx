import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, href, Markdown, Notice, route, session, useLoad, useMenuCount, useTopic } from "#console";
import { t } from "#words";
import { resume } from "./unsent";

const MOST_SHOWN = 3;
const REPLY_STAYS = 10_000;

interface Item {
  id: number;
  html: string;
  scheduled: boolean;
}

const isReading = () => (route.value.name || session().pages[0]?.name) === "chat";

/** A ring stays until it is dismissed. A reply soon leaves only its count in the menu. */
function Arrival({ item: { html, scheduled }, onDismiss }: { item: Item; onDismiss: () => void }) {
  useEffect(() => {
    const timer = scheduled ? undefined : setTimeout(onDismiss, REPLY_STAYS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <Notice icon={scheduled ? "bell" : "inbox"} onDismiss={onDismiss}>
      <Markdown html={html} />
      <a href={href("chat")}>{t("Read it")}</a>
    </Notice>
  );
}

/** Shows rings and replies on every other page, and goes on sending what is unsent. */
export default function ChatNews() {
  const [unread, setUnread] = useState<(Item & { dismissed?: boolean })[]>([]);
  const latest = useRef<number | undefined>(undefined);
  const reading = isReading();

  async function look() {
    const wasReading = isReading();
    const news = await api.get<{ latest: number; items: Item[] }>("/api/chat/news", { after: latest.current });
    const fresh = news.items.filter(({ id }) => id > (latest.current ?? 0));
    latest.current = Math.max(news.latest, latest.current ?? 0);
    if (fresh.length && !wasReading && !isReading()) setUnread((before) => [...before, ...fresh]);
  }

  useLoad("news", look, { topics: "chat", gap: 100 });
  useTopic("open", resume);
  useEffect(resume, []);
  useLayoutEffect(() => void (reading && setUnread([])), [reading]);
  useMenuCount("chat", unread.length ? String(unread.length) : "");

  const dismiss = (id: number) =>
    setUnread((all) => all.map((each) => (each.id === id ? { ...each, dismissed: true } : each)));
  const shown = unread.filter(({ dismissed }) => !dismissed).slice(-MOST_SHOWN);
  return (
    <>
      {shown.map((item) => (
        <Arrival key={item.id} item={item} onDismiss={() => dismiss(item.id)} />
      ))}
    </>
  );
}
