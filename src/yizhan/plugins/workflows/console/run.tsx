// One run, live.

import { useMemo, useState } from "preact/hooks";
import { Badge, Button, Card, formatDate, Heading, href, Loaded, useResource } from "#console";
import { t } from "#words";
import { Canvas } from "./canvas";
import { Back, StateBadge } from "./parts";
import { Result, RunButtons, Steps, useRun, ValueList } from "./report";
import type { DrawnRun, Graph, Palette, State, Values } from "./types";

function graphOf({ nodes }: DrawnRun): Graph {
  return {
    nodes: nodes.map(({ id, name, type }) => ({ id, name, type, config: {}, position: null, inputs: [], outputs: [] })),
    edges: nodes.flatMap(({ id, outgoing }) =>
      outgoing.map((rest) => ({ written: null, ends: { source: id, ...rest } })),
    ),
    mistakes: [],
  };
}

function RunView({ drawn, states, palette }: { drawn: DrawnRun; states?: Map<string, State>; palette: Palette }) {
  const { run } = drawn;
  const [open, setOpen] = useState<string>();
  const graph = useMemo(() => graphOf(drawn), [run.id]);
  const inputs = useResource<Values>(`/api/flows/runs/${run.id}/values`).data ?? {};
  return (
    <>
      <div class="flows-titled">
        <Back />
        <Heading title={`${run.flow} #${run.id}`} about={`${run.starter} · ${formatDate(run.created)}`}>
          {run.parent && (
            <Button label={t("Part of run {id}", { id: run.parent })} href={href("flows", "runs", run.parent)} />
          )}
          <Button label={t("Edit the workflow")} href={href("flows", "files", run.flow)} />
          <RunButtons run={run} />
        </Heading>
      </div>
      <Card
        title={t("Result")}
        actions={
          <>
            {run.trial && <Badge>{t("Trial")}</Badge>}
            <StateBadge state={run.state} />
          </>
        }
      >
        <Result drawn={drawn} palette={palette} />
      </Card>
      <div class="flows-run">
        <Canvas
          graph={graph}
          palette={palette}
          states={states}
          selection={open === undefined ? null : { node: open }}
          onSelect={(selection) => setOpen(selection?.node)}
        />
        <div class="stack">
          <Card title={t("Steps")}>
            <Steps drawn={drawn} open={open} onOpen={setOpen} />
          </Card>
          {Object.keys(inputs).length > 0 && (
            <Card title={t("Inputs")}>
              <ValueList values={inputs} />
            </Card>
          )}
        </div>
      </div>
    </>
  );
}

export function RunPage({ id }: { id: string }) {
  const { drawn, states } = useRun(id);
  const palette = useResource<Palette>("/api/flows/palette");
  return (
    <Loaded resource={drawn}>
      {(drawn) => (
        <Loaded resource={palette}>{(palette) => <RunView drawn={drawn} states={states} palette={palette} />}</Loaded>
      )}
    </Loaded>
  );
}
