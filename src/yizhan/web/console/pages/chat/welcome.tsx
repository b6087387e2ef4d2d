// What an empty conversation shows.

import { Button, canOpen, href, isRunning } from "#console";
import { t } from "#words";
import { focusComposer } from "./composer";
import { draft, editDraft } from "./unsent";

const EXAMPLES: [plugin: string | null, text: string][] = [
  [null, t("What can you do?")],
  ["reminders", t("Remind me tomorrow at 9am to call the bank")],
  ["ledger", t("Lunch 12.50")],
  ["memory", t("Remember that I am vegetarian")],
];

/** It is only put in the box, as sending it would store something that the user never meant. */
function suggest(text: string) {
  const written = draft.peek().text;
  const isOwn = written.trim() && !EXAMPLES.some(([, example]) => example === written);
  editDraft({ text: isOwn ? `${written}\n${text}` : text });
  focusComposer();
}

export const Welcome = () => (
  <div class="empty chat-welcome">
    <img src="/static/logo.svg" alt="" width={48} height={48} />
    <h2>{t("What would you like to know?")}</h2>
    {isRunning("knowledge") && (
      <p class="muted">
        {t("Ask about your documents, and the answer shows where it came from.")}{" "}
        {canOpen("knowledge") && <a href={href("knowledge")}>{t("Add documents")}</a>}
      </p>
    )}
    <div class="row">
      {EXAMPLES.filter(([plugin]) => !plugin || isRunning(plugin)).map(([, text]) => (
        <Button key={text} small label={text} onClick={() => suggest(text)} />
      ))}
    </div>
  </div>
);
