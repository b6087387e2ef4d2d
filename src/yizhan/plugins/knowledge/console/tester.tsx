import { useState } from "preact/hooks";
import { api, Badge, Card, Empty, Form, Markdown, TextField } from "#console";
import { t } from "#words";
import { type FoundPassage, Passage } from "./parts";

interface Trial {
  answered: boolean;
  html: string;
  hits: FoundPassage[];
}

const Results = ({ answered, html, hits }: Trial) => (
  <>
    <Card
      title={t("The reply with no model")}
      actions={answered ? <Badge tone="good">{t("Answered")}</Badge> : <Badge tone="warn">{t("Not known")}</Badge>}
    >
      <Markdown html={html} />
    </Card>
    <Card title={t("Passages found")}>
      {hits.map((hit) => (
        <Passage key={hit.id} {...hit} />
      ))}
      {!hits.length && (
        <Empty icon="search" title={t("No passage matches")} about={t("Try other words, or another reader.")} />
      )}
    </Card>
  </>
);

export function Tester() {
  const [trial, setTrial] = useState<Trial>();
  return (
    <>
      <Card>
        <Form<{ q: string; reader: string }>
          submit={t("Search")}
          onSubmit={(asked) => api.get<Trial>("/api/knowledge/search", asked).then(setTrial)}
        >
          <TextField name="q" label={t("Question")} required autofocus maxLength={2000} />
          <TextField
            name="reader"
            label={t("As this person")}
            code
            placeholder="tg:42"
            hint={t("An identity, a group chat's id, or “everyone”. Leave it empty to search all documents.")}
          />
        </Form>
      </Card>
      <div class="stack" aria-live="polite">
        {trial && <Results {...trial} />}
      </div>
    </>
  );
}
