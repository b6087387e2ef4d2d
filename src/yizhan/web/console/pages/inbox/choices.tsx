// What can be done with a waiting item. Words are written in a dialog, which the list's updates leave alone.

import type { ComponentChildren } from "preact";
import { AudiencePicker, api, ask, Button, SelectField, TextField, toast } from "#console";
import { t } from "#words";
import { Asked, Earlier } from "./card";
import { type Assignment, type Item, titleOf } from "./item";

interface Props {
  item: Item;
  /** The card has just moved, so a click that was meant for another could land on it. */
  moving: boolean;
  reload: () => Promise<void>;
}

interface Written {
  text?: string;
  audience?: string[];
}

const Words = (props: { label: string; hint?: string; initial?: string; required?: boolean }) => (
  <TextField name="text" rows={props.required ? 5 : 2} maxLength={20000} {...props} />
);

function actionsOn({ item, reload }: Props) {
  async function post(action: string, body: object) {
    await api.post(`/api/inbox/${item.id}/${action}`, body);
    toast(t("Done"));
    await reload();
  }
  const decide = (approve: boolean) => (written?: Written) => post("decision", { ...written, approve });
  function write(submit: string, fields: ComponentChildren, onSubmit: (written: Written) => unknown, danger = false) {
    const asked = (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard has to reach it.
      <section class="stack inbox-asked" tabIndex={0} aria-label={t("What was asked")}>
        <Asked item={item} />
      </section>
    );
    ask({ title: titleOf(item), fields: [asked, fields], submit, danger, onSubmit });
  }
  return { post, write, approve: decide(true), reject: decide(false) };
}

function DraftChoices(props: Props) {
  const { write, approve, reject } = actionsOn(props);
  const hint = t("It is sent as plain text, without the draft's files.");
  const edit = () =>
    write(t("Send"), <Words label={t("Reply")} initial={props.item.proposed} hint={hint} required />, approve);
  return (
    <>
      <Button kind="primary" label={t("Approve and send")} disabled={props.moving} onClick={() => approve()} />
      <Button label={t("Edit")} onClick={edit} />
      <Button kind="quiet" label={t("Do not send")} disabled={props.moving} onClick={() => reject()} />
    </>
  );
}

function Assigning({ assignment: { assignee, mine, other_teams }, ...props }: Props & { assignment: Assignment }) {
  const { post } = actionsOn(props);
  const title = titleOf(props.item);
  async function assign() {
    const people = await api.get<Record<string, string>>(`/api/inbox/${props.item.id}/assignees`);
    ask<object>({
      title,
      fields: (
        <SelectField name="to" label={t("Assign to")} options={{ ...people, me: t("Me"), nobody: t("Nobody") }} />
      ),
      submit: t("Assign"),
      onSubmit: (chosen) => post("assign", chosen),
    });
  }
  const passOn = () =>
    ask<object>({
      title,
      about: t("That team will read it, and its present team no longer can."),
      fields: <SelectField name="team" label={t("Team")} options={other_teams.map((name) => [name, name])} />,
      submit: t("Pass on"),
      onSubmit: (chosen) => post("pass", chosen),
    });
  return (
    <>
      {!assignee && <Button label={t("Claim")} onClick={() => post("claim", {})} />}
      {mine && <Button label={t("Release")} onClick={() => post("assign", { to: "nobody" })} />}
      <Button label={t("Assign")} onClick={assign} />
      {other_teams.length > 0 && <Button label={t("Pass on")} onClick={passOn} />}
    </>
  );
}

function QuestionChoices(props: Props) {
  const { item } = props;
  const { post, write, approve, reject } = actionsOn(props);
  const readers = item.chat ? t("Only the asker is given it.") : t("Its readers stay as they were.");
  const answerField = (hint?: string) => (
    <Words label={t("Your answer")} initial={item.proposed} hint={hint} required />
  );
  async function share(answer: ComponentChildren, send: (written: Written) => unknown) {
    const audience = (
      <AudiencePicker
        name="audience"
        groups={await api.get<string[]>("/api/inbox/groups")}
        initial={["everyone"]}
        hint={t("Whoever asks later is given this answer too, so it must hold nothing personal.")}
        required
      />
    );
    write(t("Send and share"), [answer, audience], send);
  }
  const answer = () => write(t("Send"), answerField(item.shareable ? readers : undefined), approve);
  const shareEarlier = () => share(<Earlier item={item} />, (chosen) => post("share", chosen));
  const reason = <Words label={t("Reason, if you want to give one")} hint={t("Whoever asked is told.")} />;
  return (
    <>
      <Button kind="primary" label={t("Answer")} onClick={answer} />
      {item.shareable && <Button label={t("Answer and share")} onClick={() => share(answerField(), approve)} />}
      {item.earlier && <Button label={t("Share the earlier answer")} onClick={shareEarlier} />}
      {item.assignment && <Assigning {...props} assignment={item.assignment} />}
      <Button
        kind="quiet"
        label={t("Close unanswered")}
        onClick={() => write(t("Close unanswered"), reason, reject, true)}
      />
    </>
  );
}

function ApprovalChoices(props: Props) {
  const { write, approve, reject } = actionsOn(props);
  const withReply = () => write(t("Send"), <Words label={t("Reply")} />, approve);
  const withReason = () => write(t("Reject"), <Words label={t("Reason, if you want to give one")} />, reject, true);
  return (
    <>
      <Button kind="primary" label={t("Approve")} disabled={props.moving} onClick={() => approve()} />
      {props.item.kind === "flow" && <Button label={t("Approve with a reply")} onClick={withReply} />}
      <Button kind="quiet" label={t("Reject")} onClick={withReason} />
    </>
  );
}

export function Choices(props: Props) {
  const OfKind = { draft: DraftChoices, handoff: QuestionChoices }[props.item.kind] ?? ApprovalChoices;
  return <OfKind {...props} />;
}
