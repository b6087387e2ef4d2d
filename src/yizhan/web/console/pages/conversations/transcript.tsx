// One chat: its messages, its summaries, and the box in which staff reply.

import { useRef, useState } from "preact/hooks";
import {
  api,
  Badge,
  Button,
  Card,
  Empty,
  Form,
  formatDate,
  Heading,
  href,
  Loaded,
  navigate,
  Refused,
  randomId,
  TextField,
  Time,
  toast,
  useResource,
} from "#console";
import { t } from "#words";
import { FRESH, Messages } from "./messages";

interface Details {
  name: string;
  writable: boolean;
  taken_until: number | null;
  summaries: { at: number; text: string }[];
}

/** It outlasts the chat's being taken from this person, so that what they have typed is not lost. */
function Reply({ chat, open, onSent }: { chat: string; open: boolean; onSent: () => unknown }) {
  const [text, setText] = useState("");
  const key = useRef(randomId());
  function edit(typed: string) {
    key.current = randomId();
    setText(typed);
  }
  async function send(written: { text: string }) {
    await api.post("/api/conversations/replies", { chat, text: written.text, key: key.current });
    setText((now) => (now.trim() === written.text ? "" : now));
    await onSent();
  }
  if (!open && !text) return null;
  const hint = t("It is sent under your name, and takes the chat over.");
  return (
    <Form submit={t("Send")} onSubmit={send}>
      <TextField name="text" rows={2} label={t("Your reply")} hint={hint} value={text} onChange={edit} required />
    </Form>
  );
}

function Takeover({ chat, until, reload }: { chat: string; until: number | null; reload: () => Promise<void> }) {
  async function take(taken: boolean) {
    await api.put("/api/conversations/takeover", { chat, taken });
    if (!taken) toast(t("Yizhan is answering again"));
    await reload();
  }
  const time = until && formatDate(until, { timeStyle: "short" });
  return (
    <>
      {time && <Badge tone="accent">{t("Yizhan is quiet until {time}", { time })}</Badge>}
      <Button label={until ? t("Give back") : t("Take over")} onClick={() => take(!until)} />
    </>
  );
}

export function Transcript({ chat, around }: { chat: string; around: number | null }) {
  const details = useResource<Details>("/api/conversations/chat", { query: { chat }, ...FRESH });
  const { data, error, reload } = details;
  // Staff lose the chat once it is given back, or once its question is answered.
  const gone = error instanceof Refused && error.status === 404;
  const latest = href("conversations", "chat", chat);
  const place = (
    <>
      <a href={href("conversations")}>{t("Conversations")}</a> / {chat}
    </>
  );
  return (
    <>
      <Heading title={data?.name || chat} about={place}>
        {around && <Button label={t("Go to the latest")} href={latest} />}
        {data?.writable && <Takeover chat={chat} until={data.taken_until} reload={reload} />}
      </Heading>
      <div class="conversations-chat">
        <Card>
          {gone ? (
            <Empty
              icon="check"
              title={t("Nothing in this chat waits for you")}
              about={t("You can read a chat while it is handed to you.")}
            >
              <Button label={t("Go to the inbox")} href={href("inbox")} />
            </Empty>
          ) : (
            <Loaded resource={details}>{() => <Messages key={around} chat={chat} around={around} />}</Loaded>
          )}
          <Reply chat={chat} open={Boolean(data?.writable)} onSent={() => (around ? navigate(latest) : reload())} />
        </Card>
        {data && data.summaries.length > 0 && (
          <Card title={t("Summaries")} class="conversations-summaries">
            {data.summaries.map(({ at, text }, place) => (
              <div key={place}>
                <small>
                  <Time at={at} />
                </small>
                <p class="verbatim">{text}</p>
              </div>
            ))}
          </Card>
        )}
      </div>
    </>
  );
}
