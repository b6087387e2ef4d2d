import "./setup.css";
import type { ComponentType } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import {
  api,
  Badge,
  Button,
  Card,
  canOpen,
  Form,
  formatNumber,
  Heading,
  href,
  Loaded,
  Loading,
  navigate,
  PagePart,
  type PageProps,
  randomId,
  route,
  TextField,
  useResource,
} from "#console";
import { t } from "#words";
import { ChannelForm } from "./channel-form";
import { ModelForm } from "./model-form";
import type { AddProps, Configured, SetupState } from "./state";

interface Step {
  name: string;
  label: string;
  title: string;
  about: string;
  /** The label for going on without it. */
  skip?: string;
  added?: (state: SetupState) => Configured[];
  done: (state: SetupState) => boolean;
  Body: ComponentType<AddProps & { reload: () => unknown }>;
}

async function finish(page: string) {
  await api.put("/api/setup", { progress: "done" });
  navigate(href(page));
}

const Documents: Step["Body"] = ({ state: { passages }, reload }) => {
  if (!canOpen("knowledge"))
    return <p class="muted">{t("The knowledge plugin is not running, so documents cannot be added.")}</p>;
  return (
    <>
      <PagePart page="knowledge" name="Uploader" props={{ onDone: reload }} />
      {passages > 0 && <p class="muted">{t("Passages ready to search: {count}", { count: formatNumber(passages) })}</p>}
    </>
  );
};

function Question() {
  const [key] = useState(randomId);
  async function send({ text }: { text: string }) {
    const body = new FormData();
    body.set("key", key);
    body.set("text", text);
    await api.post("/api/chat/messages", body);
    await finish("chat");
  }
  return (
    <Form submit={t("Ask")} onSubmit={send}>
      <TextField name="text" label={t("Your question")} required placeholder={t("How many days of leave do I get?")} />
    </Form>
  );
}

const STEPS: [Step, ...Step[]] = [
  {
    name: "model",
    label: t("Model"),
    title: t("Choose a model, or none"),
    about: t("With none, Yizhan quotes your documents and needs no key. A model writes answers in its own words."),
    skip: t("Go on with no model"),
    added: (state) => state.models,
    done: (state) => state.models.length > 0,
    Body: ModelForm,
  },
  {
    name: "channel",
    label: t("Channel"),
    title: t("Connect a chat app"),
    about: t("Web chat works already. You can add more later, under Settings."),
    skip: t("Use only web chat"),
    added: (state) => state.channels,
    done: (state) => state.channels.length > 0,
    Body: ChannelForm,
  },
  {
    name: "documents",
    label: t("Documents"),
    title: t("Add what it should know"),
    about: t("Everyone who can chat may be told these. The Knowledge page can restrict them to a group."),
    done: (state) => state.passages > 0,
    Body: Documents,
  },
  {
    name: "ask",
    label: t("Ask"),
    title: t("Ask a question"),
    about: t("Try one that your documents answer. The reply shows its source."),
    done: (state) => state.progress === "done",
    Body: Question,
  },
];

const Stepper = ({ state, current }: { state: SetupState; current: Step }) => (
  <nav class="setup-steps" aria-label={t("Steps")}>
    {STEPS.map((step, at) => (
      <a key={step.name} href={href("setup", step.name)} aria-current={step === current ? "step" : undefined}>
        {step.done(state) ? (
          <Badge tone="good">✓</Badge>
        ) : (
          <Badge tone={step === current ? "accent" : undefined}>{at + 1}</Badge>
        )}
        {step.label}
      </a>
    ))}
  </nav>
);

function Steps({ state, step, reload }: { state: SetupState; step: Step; reload: () => Promise<void> }) {
  const { progress, passages } = state;
  // This is the console's first page, so it sends on an owner who has no more need of it.
  const onward = !route.value.name && (progress === "done" ? "overview" : !progress && passages > 0 && "chat");
  useLayoutEffect(() => {
    if (onward) navigate(href(onward), { replace: true });
    else if (!progress && !passages) api.put("/api/setup", { progress: "begun" }).then(reload);
  }, [onward]);
  if (onward) return <Loading />;

  const following = STEPS[STEPS.indexOf(step) + 1];
  const next = () => following && navigate(href("setup", following.name));
  const added = step.added?.(state) ?? [];
  return (
    <div class="setup">
      <Heading title={t("Welcome to Yizhan")} about={t("Four short steps to a first answer. Each is optional.")}>
        {progress !== "done" && <Button label={t("Skip setup")} onClick={() => finish("overview")} />}
      </Heading>
      <Stepper state={state} current={step} />
      <Card title={step.title} about={step.about}>
        {added.length > 0 && (
          <div class="row">
            <span class="muted">{t("Already added:")}</span>
            {added.map(({ name }) => (
              <Badge key={name} tone="good">
                {name}
              </Badge>
            ))}
          </div>
        )}
        <step.Body state={state} reload={reload} onSaved={() => reload().then(next)} />
      </Card>
      {following && (
        <div class="row">
          <Button label={(!step.done(state) && step.skip) || t("Next step")} onClick={next} />
        </div>
      )}
    </div>
  );
}

export default function GetStarted({ path: [part] }: PageProps) {
  const setup = useResource<SetupState>("/api/setup");
  const step = STEPS.find(({ name }) => name === part) ?? STEPS[0];
  return <Loaded resource={setup}>{(state) => <Steps state={state} step={step} reload={setup.reload} />}</Loaded>;
}
