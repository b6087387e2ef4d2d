// One message: the user's, a reply, or one that the server does not have yet.

import { address, api, Button, formatDate, Icon, Markdown, showDialog, Trace, toast, type Verdict } from "#console";
import { t } from "#words";
import { forget, retry, type Unsent } from "./unsent";

interface Citation {
  document: string;
  where: string;
}

export interface Message {
  id: number;
  key: string;
  mine: boolean;
  text: string;
  html: string;
  at: number;
  state: string;
  verdict: Verdict | null;
  awaits_person: boolean;
  sources: Citation[];
  files: { name: string; is_picture: boolean }[];
  buttons: { label: string; pressed: boolean }[];
  from_button: boolean;
  stopped: boolean;
}

/** A button's command is not something that the user wrote, and a message that was forgotten has nothing left. */
export const isShown = ({ from_button, text, files, buttons }: Message) =>
  !from_button && (text.trim() !== "" || files.length > 0 || buttons.length > 0);

const pathOf = ({ id }: Message) => `/api/chat/messages/${id}`;
const placeOf = ({ document, where }: Citation) => [document, where.split(" > ").at(-1)].filter(Boolean).join(" · ");

async function openSource(message: Message, place: number) {
  const passage = await api.get<Citation & { text: string; link: string }>(`${pathOf(message)}/sources/${place}`);
  showDialog({
    title: passage.document,
    about: passage.where,
    children: (
      <>
        <blockquote class="chat-passage verbatim">{passage.text}</blockquote>
        {passage.link && (
          <a href={passage.link} target="_blank" rel="noreferrer">
            {t("Open the original")}
          </a>
        )}
      </>
    ),
  });
}

function Why({ message }: { message: Message }) {
  async function explain() {
    const lines = await api.get<string[]>(`${pathOf(message)}/why`);
    showDialog({ title: t("Why?"), children: <Trace lines={lines} /> });
  }
  return message.verdict && <Button kind="quiet" small label={t("Why?")} onClick={explain} />;
}

function Files({ message }: { message: Message }) {
  if (!message.files.length) return null;
  return (
    <div class="row">
      {message.files.map(({ name, is_picture }, place) => {
        const href = address(`${pathOf(message)}/files/${place}`);
        if (!is_picture) return <Button key={href} small icon="file" label={name} href={href} />;
        return (
          <a key={href} href={href}>
            <img src={href} alt={name} />
          </a>
        );
      })}
    </div>
  );
}

function silenceOf({ state, verdict, awaits_person, stopped }: Message) {
  if (state === "failed") return t("This could not be answered");
  if (awaits_person) return t("Waiting for a person");
  if (verdict === "ignored" && !stopped) return t("Not answered");
}

export function Mine({ message }: { message: Message }) {
  const silence = silenceOf(message);
  return (
    <article class="mine">
      <Files message={message} />
      {message.text && (
        <p class="verbatim" title={formatDate(message.at)}>
          {message.text}
        </p>
      )}
      {silence && (
        <footer class="row">
          <small class="muted">{silence}</small>
          <Why message={message} />
        </footer>
      )}
    </article>
  );
}

export function Reply({ message }: { message: Message }) {
  const copy = () => navigator.clipboard.writeText(message.text).then(() => toast(t("Copied")));
  return (
    <article class="reply">
      <Markdown html={message.html} />
      <Files message={message} />
      {message.sources.length > 0 && (
        <div class="row">
          {message.sources.map((source, place) => (
            <Button
              key={place}
              small
              class="chat-source"
              icon="file"
              label={placeOf(source)}
              onClick={() => openSource(message, place)}
            />
          ))}
        </div>
      )}
      <footer class="row">
        {message.stopped && <small class="muted">{t("Stopped here")}</small>}
        {message.buttons.map(({ label, pressed }, place) => (
          <Button
            key={place}
            small
            label={pressed ? `✓ ${label}` : label}
            disabled={pressed}
            onClick={() => api.post(`${pathOf(message)}/buttons/${place}`)}
          />
        ))}
        {isSecureContext && message.text && (
          <Button kind="quiet" icon="copy" iconOnly label={t("Copy")} onClick={copy} />
        )}
        <Why message={message} />
      </footer>
    </article>
  );
}

export const Sending = ({ item: { key, text, files, failure } }: { item: Unsent }) => (
  <article class={`mine unsent ${failure ? "failed" : ""}`}>
    {files.length > 0 && (
      <div class="row">
        {files.map(({ id, name }) => (
          <span class="chat-file" key={id}>
            <Icon name="file" />
            <span>{name}</span>
          </span>
        ))}
      </div>
    )}
    {text && <p class="verbatim">{text}</p>}
    {failure && (
      <footer class="row">
        <small role="alert">{t("Not sent. {reason}", { reason: failure })}</small>
        <Button small label={t("Retry")} onClick={() => retry(key)} />
        <Button small kind="quiet" label={t("Dismiss")} onClick={() => forget([key])} />
      </footer>
    )}
  </article>
);
