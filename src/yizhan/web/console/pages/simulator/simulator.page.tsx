import { useLayoutEffect, useRef, useState } from "preact/hooks";
import {
  api,
  Button,
  Callout,
  Card,
  CheckField,
  Empty,
  Form,
  Heading,
  Loaded,
  MarkBadge,
  Refused,
  TextField,
  Time,
  Trace,
  useResource,
  VERDICTS,
  type Verdict,
} from "#console";
import { rich, t } from "#words";
import "./simulator.css";

interface Turn {
  at: number;
  sender: string;
  chat: string;
  text: string;
  verdict: Verdict | null;
  trace: string[];
  replies: { chat: string; text: string; at: number }[];
  fresh_copy: boolean;
}

interface Speaker {
  sender: string;
  group: string;
  mention: boolean;
}

const PATH = "/api/simulator";
const WAITS: [seconds: number, label: string][] = [
  [600, t("10 minutes")],
  [3600, t("An hour")],
  [86400, t("A day")],
];
const short = (id: string) => id.replace(/^sim:/, "");

const Bubble = ({ about, at, text, said }: { about: string; at: number; text: string; said?: boolean }) => (
  <div class="simulator-bubble" data-said={said}>
    <small class="muted">
      {about} · <Time at={at} />
    </small>
    <p class="verbatim">{text}</p>
  </div>
);

function Played({ turn: { at, sender, chat, text, verdict, trace, replies, fresh_copy } }: { turn: Turn }) {
  const who = chat === sender ? short(sender) : t("{sender} in {group}", { sender: short(sender), group: short(chat) });
  return (
    <div class="stack">
      {fresh_copy && (
        <Callout>
          {t("The set-up has changed, so this is a fresh copy. It knows nothing of the messages above.")}
        </Callout>
      )}
      {sender && <Bubble said about={who} at={at} text={text} />}
      {replies.map((reply, place) => (
        <Bubble key={place} about={t("To {chat}", { chat: reply.chat })} at={reply.at} text={reply.text} />
      ))}
      {verdict && (
        <details class="simulator-trace" open={!replies.length}>
          <summary>
            <MarkBadge mark={VERDICTS[verdict]} /> {t("Why?")}
          </summary>
          <Trace lines={trace} />
        </details>
      )}
      {sender && !verdict && <small class="muted">{t("It has had no turn yet.")}</small>}
      {!sender && (
        <small class="simulator-clock">{rich("The clock moved on to {time}", { time: <Time at={at} /> })}</small>
      )}
    </div>
  );
}

function Thread({ turns }: { turns: Turn[] }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => box.current?.scrollTo(0, box.current.scrollHeight), [turns.length, turns.at(-1)?.at]);
  const about = t("The first message makes a scratch copy. Nothing is sent or kept, though models are really called.");
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard has to reach it.
    <div class="simulator-thread" role="log" tabIndex={0} aria-label={t("The simulated conversation")} ref={box}>
      {turns.map((turn, place) => (
        <Played key={place} turn={turn} />
      ))}
      {!turns.length && <Empty icon="send" title={t("Say something as anyone")} about={about} />}
    </div>
  );
}

function lastSpeaker(turns: Turn[]): Speaker {
  const { sender = "ada", chat = sender } = turns.findLast((turn) => turn.sender) ?? {};
  return { sender: short(sender), group: chat === sender ? "" : short(chat), mention: true };
}

function Stage({ turns, reload }: { turns: Turn[]; reload: () => Promise<void> }) {
  const [speaker, setSpeaker] = useState(() => lastSpeaker(turns));
  const [text, setText] = useState("");
  const change = (part: Partial<Speaker>) => setSpeaker({ ...speaker, ...part });
  async function send(said: { text: string }) {
    if (!speaker.sender.trim()) throw new Refused(t("Fill in the sender first."));
    await api.post(`${PATH}/messages`, { ...speaker, ...said });
    setText((now) => (now.trim() === said.text ? "" : now));
    await reload();
  }
  return (
    <div class="simulator-layout">
      <Card>
        <Thread turns={turns} />
        <Form submit={t("Send")} onSubmit={send}>
          <TextField
            name="text"
            label={t("Message")}
            value={text}
            onChange={setText}
            autocomplete="off"
            required
            autofocus
          />
        </Form>
      </Card>
      <div class="stack">
        <Card title={t("Speak as")}>
          <TextField
            code
            label={t("Sender")}
            hint={t("Any name, or a real identity such as tg:42.")}
            value={speaker.sender}
            onChange={(sender) => change({ sender })}
          />
          <TextField
            code
            label={t("Group")}
            hint={t("Leave it empty for a direct chat.")}
            value={speaker.group}
            onChange={(group) => change({ group })}
          />
          {speaker.group && (
            <CheckField
              label={t("Mention the assistant")}
              value={speaker.mention}
              onChange={(mention) => change({ mention })}
            />
          )}
        </Card>
        <Card title={t("Let time pass")}>
          <div class="row">
            {WAITS.map(([seconds, label]) => (
              <Button
                key={seconds}
                small
                label={label}
                onClick={() => api.post(`${PATH}/time`, { seconds }).then(reload)}
              />
            ))}
          </div>
        </Card>
      </div>
    </div>
  );
}

export default function Simulator() {
  const turns = useResource<Turn[]>(PATH);
  return (
    <>
      <Heading title={t("Simulator")} about={t("The real path of a message, on a scratch copy.")}>
        <Button label={t("Start again")} onClick={() => api.delete(PATH).then(turns.reload)} />
      </Heading>
      <Loaded resource={turns}>{(played) => <Stage turns={played} reload={turns.reload} />}</Loaded>
    </>
  );
}
