import { api, ask, Badge, Button, Card, Empty, Heading, Loaded, showDialog, Time, useResource } from "#console";
import { rich, t } from "#words";
import { type Source, SourceForm, type SourceList, type SourceType } from "./source-form";

function edit(type: SourceType, source: Source | undefined, listed: SourceList, onDone: () => unknown) {
  showDialog((close) => {
    function saved() {
      close();
      return onDone();
    }
    return { title: type.title, children: <SourceForm type={type} source={source} listed={listed} onSaved={saved} /> };
  });
}

function choose(listed: SourceList, onDone: () => unknown) {
  showDialog((close) => {
    function pick(type: SourceType) {
      close();
      edit(type, undefined, listed, onDone);
    }
    const buttons = listed.types.map((type) => (
      <Button key={type.name} label={type.title} onClick={() => pick(type)} />
    ));
    return { title: t("Add a source"), children: <div class="row">{buttons}</div> };
  });
}

const LeftOut = ({ left_out: documents, counts }: Source) => (
  <div class="stack">
    {documents.map(({ title, url, withheld, why }, at) => (
      <div key={at} class="verbatim">
        {/^https?:\/\//.test(url) ? (
          <a href={url} target="_blank" rel="noreferrer">
            {title}
          </a>
        ) : (
          <strong>{title}</strong>
        )}{" "}
        {withheld ? <Badge tone="warn">{t("Withheld")}</Badge> : <Badge tone="bad">{t("Not read")}</Badge>}
        <p class="muted">{why}</p>
      </div>
    ))}
    {counts.withheld + counts.failed > documents.length && (
      <p class="muted">{rich("{command} shows the rest.", { command: <code>yizhan sources list</code> })}</p>
    )}
  </div>
);

function stateOf({ syncing, problem, synced_at: at }: Source) {
  if (syncing) return <Badge tone="accent">{t("Syncing")}</Badge>;
  if (problem) return <Badge tone="bad">{t("Failed")}</Badge>;
  return at ? <Badge tone="good">{t("In sync")}</Badge> : null;
}

function SourceCard({ source, listed, onDone }: { source: Source; listed: SourceList; onDone: () => unknown }) {
  const { name, keys, counts, synced_at: at, problem } = source;
  const path = `/api/sources/${name}`;
  const type = listed.types.find((each) => each.name === keys?.type);
  const missing = counts.withheld + counts.failed;
  const about = keys
    ? [type?.title ?? keys.type, keys.url ?? keys.wiki].filter(Boolean).join(" · ")
    : t("Set up in config.yaml.");
  const remove = () =>
    ask({
      title: t("Remove {name}?", { name }),
      about: t("Its documents leave the knowledge base. The originals are not touched."),
      submit: t("Remove"),
      danger: true,
      onSubmit: () => api.delete(path).then(onDone),
    });
  return (
    <Card title={name} about={<span class="verbatim">{about}</span>} actions={stateOf(source)}>
      {problem && <p class="problem verbatim">{problem}</p>}
      <p class="muted">
        {t("Documents: {count}.", { count: counts.documents })}{" "}
        {at ? rich("Last synced {time}", { time: <Time at={at} /> }) : t("Not synced yet.")}
      </p>
      <div class="row">
        {missing > 0 && (
          <Button
            label={t("Left out: {missing}", { missing })}
            onClick={() => void showDialog({ title: t("Left out"), children: <LeftOut {...source} /> })}
          />
        )}
        {keys && <Button label={t("Sync now")} onClick={() => api.post(`${path}/sync`)} />}
        {type && <Button label={t("Edit")} onClick={() => edit(type, source, listed, onDone)} />}
        {keys && <Button kind="quiet" label={t("Remove")} onClick={remove} />}
      </div>
    </Card>
  );
}

export default function Sources() {
  const list = useResource<SourceList>("/api/sources", { topics: "sources" });
  const { data, reload } = list;
  return (
    <>
      <Heading title={t("Sources")} about={t("Documents that stay current, with their own permissions.")}>
        <Button
          kind="primary"
          icon="add"
          label={t("Add a source")}
          disabled={!data}
          onClick={() => data && choose(data, reload)}
        />
      </Heading>
      <Loaded resource={list}>
        {(listed) =>
          listed.sources.length ? (
            <div class="columns">
              {listed.sources.map((source) => (
                <SourceCard key={source.name} source={source} listed={listed} onDone={reload} />
              ))}
            </div>
          ) : (
            <Card>
              <Empty
                icon="folder"
                title={t("No sources yet")}
                about={t("Add a website, a git repository, a shared drive or a wiki.")}
              />
            </Card>
          )
        }
      </Loaded>
    </>
  );
}
