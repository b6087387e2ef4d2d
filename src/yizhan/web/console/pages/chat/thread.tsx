// The messages of one conversation, those on their way, and the reply that is being written.

import { Fragment } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, Markdown, Time, useTopic } from "#console";
import { t } from "#words";
import { isShown, type Message, Mine, Reply, Sending } from "./bubbles";
import { outbox } from "./unsent";
import { Welcome } from "./welcome";

const NEAR_END = 120;
/** After this many seconds of silence, a message is shown with its time. */
const LONG_PAUSE = 1800;

/** Follows the end while the reader is there, and otherwise leaves them at what they are reading. */
function useScrolling(firstId: number | undefined, lastSent: string | undefined) {
  const frame = useRef<HTMLDivElement>(null);
  const place = useRef({ pinned: true, fromEnd: 0, top: 0 }).current;
  const toEnd = () => frame.current?.scrollTo(0, frame.current.scrollHeight);

  function onScroll() {
    if (!frame.current) return;
    const { scrollHeight, scrollTop, clientHeight } = frame.current;
    place.fromEnd = scrollHeight - scrollTop;
    // Content may grow between our own scrolling and its event, so only going up leaves the end.
    place.pinned = place.fromEnd - clientHeight < NEAR_END || (place.pinned && scrollTop >= place.top);
    place.top = scrollTop;
  }

  useLayoutEffect(() => {
    const follow = new ResizeObserver(() => place.pinned && toEnd());
    for (const part of frame.current ? [frame.current, ...frame.current.children] : []) follow.observe(part);
    return () => follow.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (!place.pinned) frame.current?.scrollTo(0, frame.current.scrollHeight - place.fromEnd);
  }, [firstId]);
  useLayoutEffect(() => {
    if (!lastSent) return;
    place.pinned = true;
    toEnd();
  }, [lastSent]);
  return { ref: frame, onScroll };
}

function Writing({ keys }: { keys: Set<string> }) {
  const [preview, setPreview] = useState<{ key: string; html: string }>();
  useTopic("preview", setPreview);
  return (
    <article class="writing">
      {preview?.html && !keys.has(preview.key) ? (
        <Markdown html={preview.html} />
      ) : (
        <div class="chat-dots" role="status" aria-label={t("Working on it")}>
          <i />
          <i />
          <i />
        </div>
      )}
    </article>
  );
}

interface Props {
  /** Oldest first. */
  messages: Message[];
  answering: boolean;
  onEarlier?: () => void;
}

export function Thread({ messages, answering, onEarlier }: Props) {
  const keys = new Set(messages.map(({ key }) => key));
  const shown = messages.filter(isShown);
  const unsent = outbox.value.filter(({ key }) => !keys.has(key));
  const scrolling = useScrolling(shown[0]?.id, unsent.at(-1)?.key);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <section class="chat-scroll" tabIndex={0} aria-label={t("This conversation")} {...scrolling}>
      <div class="chat-log">
        {onEarlier && (
          <Button kind="quiet" small class="chat-earlier" label={t("Show earlier messages")} onClick={onEarlier} />
        )}
        <div role="log" aria-label={t("Messages")}>
          {shown.map((message, at) => (
            <Fragment key={message.id}>
              {message.at - (shown[at - 1]?.at ?? 0) > LONG_PAUSE && <Time at={message.at} />}
              {message.mine ? <Mine message={message} /> : <Reply message={message} />}
            </Fragment>
          ))}
        </div>
        {answering && <Writing keys={keys} />}
        {unsent.map((item) => (
          <Sending key={item.key} item={item} />
        ))}
        {!shown.length && !unsent.length && !answering && !onEarlier && <Welcome />}
      </div>
    </section>
  );
}
