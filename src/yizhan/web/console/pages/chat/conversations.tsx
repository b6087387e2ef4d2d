// The list beside the chat, and the bar above it. The server knows the current conversation, so all open pages agree.

import { api, ask, Button, TextField } from "#console";
import { t } from "#words";
import { focusComposer } from "./composer";

export const CONVERSATIONS = "/api/chat/conversations";

export interface Conversation {
  number: number;
  title: string;
  current: boolean;
}

type Done = () => Promise<unknown>;

const titleOf = (conversation: Conversation | null) => conversation?.title || t("New conversation");
const start = (branch: boolean, done: Done) => api.post(CONVERSATIONS, { branch }).then(done).then(focusComposer);

const rename = ({ number, title }: Conversation, done: Done) =>
  ask({
    title: t("Rename the conversation"),
    fields: <TextField name="title" label={t("Title")} initial={title} required maxLength={60} />,
    submit: t("Save"),
    onSubmit: (change) => api.patch(`${CONVERSATIONS}/${number}`, change).then(done),
  });

const remove = (conversation: Conversation, done: Done) =>
  ask({
    title: t("Delete “{title}”?", { title: titleOf(conversation) }),
    about: t("Its messages are erased. This cannot be undone."),
    submit: t("Delete"),
    danger: true,
    onSubmit: () => api.delete(`${CONVERSATIONS}/${conversation.number}`).then(done),
  });

export function ConversationList(props: { items: Conversation[]; onOlder?: () => void; done: Done }) {
  const { items, onOlder, done } = props;
  const choose = ({ number }: Conversation) => api.patch(`${CONVERSATIONS}/${number}`, { current: true }).then(done);
  return (
    <div class="chat-list">
      <Button icon="add" label={t("New chat")} onClick={() => start(false, done)} />
      <nav aria-label={t("Conversations")}>
        {items.map((each) => (
          <button type="button" key={each.number} aria-current={each.current || undefined} onClick={() => choose(each)}>
            {titleOf(each)}
          </button>
        ))}
        {onOlder && <Button kind="quiet" small label={t("Older")} onClick={onOlder} />}
      </nav>
    </div>
  );
}

export function Bar(props: { current: Conversation | null; empty: boolean; onList: () => void; done: Done }) {
  const { current, empty, onList, done } = props;
  return (
    <header class="chat-bar">
      <Button
        kind="quiet"
        class="chat-toggle"
        icon="history"
        iconOnly
        label={t("Show conversations")}
        onClick={onList}
      />
      <h1>{titleOf(current)}</h1>
      {current && (
        <>
          <Button kind="quiet" icon="edit" iconOnly label={t("Rename")} onClick={() => rename(current, done)} />
          {!empty && (
            <Button
              kind="quiet"
              icon="branch"
              iconOnly
              label={t("Go on in a copy")}
              onClick={() => start(true, done)}
            />
          )}
          <Button
            kind="quiet"
            icon="remove"
            iconOnly
            label={t("Delete the conversation")}
            onClick={() => remove(current, done)}
          />
        </>
      )}
    </header>
  );
}
