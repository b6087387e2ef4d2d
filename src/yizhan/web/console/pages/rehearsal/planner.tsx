// Choosing a change and a period, then the estimate and the cap.

import { useState } from "preact/hooks";
import {
  api,
  ask,
  Card,
  FileField,
  Form,
  formatNumber,
  isRunning,
  Loaded,
  NumberField,
  type Options,
  Refused,
  SelectField,
  TextField,
  useResource,
} from "#console";
import { t } from "#words";
import { describeSpend, type Spend } from "./spend";

export type Rule = Record<"pattern" | "match" | "reply", string>;

interface Values {
  period: string;
  rule?: Rule;
  config?: { text: string };
  files?: File[];
}

interface Estimate {
  turns: number;
  spend: Spend;
  at_most: Spend;
}

const USUAL_CAP = 200000;
const PERIODS: Options = [
  ["24", t("The last day")],
  ["168", t("The last 7 days")],
  ["720", t("The last 30 days")],
  ["pins", t("The pinned conversations")],
];
const MATCHES = { contains: t("Contains"), exact: t("Exact"), fuzzy: t("Fuzzy"), regex: t("Regex") };

const candidates = () => ({
  ...(isRunning("rules") && { rule: t("A keyword rule") }),
  config: t("An edited config"),
  ...(isRunning("knowledge") && { files: t("New documents"), folder: t("A folder of documents") }),
  none: t("No change, to check the pinned conversations"),
});

const RuleFields = () => (
  <>
    <TextField name="rule.pattern" label={t("Pattern")} maxLength={2000} required />
    <SelectField name="rule.match" label={t("Match")} options={MATCHES} />
    <TextField name="rule.reply" label={t("Reply")} rows={3} required />
  </>
);

function confirmStart(proposal: object, files: File[], { turns, spend, at_most }: Estimate, started: () => unknown) {
  const hint =
    at_most.tokens > spend.tokens &&
    t("If the change reaches every prompt, it takes {spend}.", { spend: describeSpend(at_most) });
  const validate = (cap: number | null) =>
    (cap ?? 0) < spend.tokens ? t("The estimate is over this cap. Raise it, or replay less.") : undefined;
  async function onSubmit({ cap = USUAL_CAP }) {
    const body = new FormData();
    body.append("proposal", JSON.stringify({ ...proposal, max_tokens: cap }));
    // Without the chosen folder's own name, which the documents that they replace need not share.
    for (const file of files)
      body.append("documents", file, file.webkitRelativePath.replace(/^[^/]*\//, "") || file.name);
    await api.post("/api/rehearsal", body);
    await started();
  }
  ask({
    title: t("Start the rehearsal?"),
    about: t("Turns to replay: {turns}. Estimate: {spend}.", {
      turns: formatNumber(turns),
      spend: describeSpend(spend),
    }),
    fields: at_most.calls > 0 && (
      <NumberField
        name="cap"
        label={t("Stop at this many tokens")}
        initial={USUAL_CAP}
        {...{ hint, validate }}
        whole
        required
      />
    ),
    submit: t("Start"),
    onSubmit,
  });
}

export function Planner({ onStart }: { onStart: (rule?: Rule) => unknown }) {
  const [kind, setKind] = useState(Object.keys(candidates())[0]);
  const stored = useResource<{ text: string; version: string }>(kind === "config" ? "/api/rehearsal/config" : null);
  // The version must stay that of the text in the box, though a reconnect loads a newer one.
  const [opened, setOpened] = useState<typeof stored.data>();
  if (stored.data && !opened) setOpened(stored.data);

  async function estimate({ period, rule, config, files = [] }: Values) {
    const proposal = {
      rule,
      config: config && { ...opened, ...config },
      hours: period === "pins" ? null : Number(period),
    };
    const found = await api.post<Estimate>("/api/rehearsal/estimate", { ...proposal, documents: files.length > 0 });
    const nothing = t("Nobody asked anything in that time. Choose a longer one, or try a message in the Simulator.");
    if (!found.turns) throw new Refused(nothing, 422, { period: nothing });
    confirmStart(proposal, files, found, () => onStart(rule));
  }

  const configHint = t("Only the rehearsal sees these edits. A marker such as <secret-1> keeps its value.");
  const filesHint = t("Each replaces the document of the same name, in the scratch copy only.");
  return (
    <Card class={kind === "config" ? "" : "rehearsal-plan"}>
      <SelectField label={t("What to try")} options={candidates()} value={kind} onChange={setKind} />
      <Form key={kind} submit={t("Estimate")} onSubmit={estimate}>
        {kind === "rule" && <RuleFields />}
        {kind === "config" && (
          <Loaded resource={stored}>
            {({ text }) => (
              <TextField
                name="config.text"
                label="config.yaml"
                rows={16}
                initial={opened?.text ?? text}
                hint={configHint}
                code
                keepSpaces
              />
            )}
          </Loaded>
        )}
        {(kind === "files" || kind === "folder") && (
          <FileField
            name="files"
            label={t("Documents")}
            hint={filesHint}
            folder={kind === "folder"}
            multiple
            required
          />
        )}
        <SelectField name="period" label={t("Replay")} options={PERIODS} initial={kind === "none" ? "pins" : "168"} />
      </Form>
    </Card>
  );
}
