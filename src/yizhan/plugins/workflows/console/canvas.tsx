// The drawing of a workflow, to edit or to watch a run on.

import {
  Background,
  BaseEdge,
  type Edge,
  type EdgeProps,
  Handle,
  type Node,
  type NodeProps,
  type OnConnectEnd,
  type OnNodesChange,
  Position,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  useUpdateNodeInternals,
} from "@xyflow/react";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { Badge, Button, Icon } from "#console";
import { t } from "#words";
import { type Box, boxesOf, type Point, placeRest, runsAcross, wayOf } from "./layout";
import { gistOf, nameOf, portName, STATES, titleOf } from "./names";
import { NodeIcon } from "./parts";
import { DONE, type Graph, type Mistake, type Palette, type State, TRIGGER, WHEN } from "./types";

export type Selection = { node: string; edge?: undefined } | { edge: number; node?: undefined } | null;
export const DRAGGED_TYPE = "application/x-yizhan-node";

export interface CanvasActions {
  add(type: string, at: Point): unknown;
  move(node: string, to: Point): unknown;
  /** With no target port, the edge was dropped on the node itself. */
  connect(source: string, sourcePort: string, target: string, targetPort?: string): unknown;
  removeSelected(): unknown;
}

interface Props {
  graph: Graph;
  palette: Palette;
  states?: Map<string, State>;
  selection: Selection;
  onSelect(selection: Selection): void;
  /** Without them, it is only to be looked at. */
  actions?: CanvasActions;
  /** When it rises, the nodes that have no position are arranged anew. */
  arrangement?: number;
  /** Further buttons, beside those that zoom. */
  tools?: ComponentChildren;
}

type Step = Node<{ box: Box; title: string; across: boolean; mistakes: Mistake[]; state?: State }>;

/** The padding leaves room for the buttons that lie over the drawing. */
const FIT = { padding: { x: "16px", y: "50px" }, maxZoom: 1, includeHiddenNodes: true } as const;
/** A handle's id may not be empty, as the port DONE is. */
const handleOf = (port: string) => `:${port}`;
const portOf = (handle?: string | null) => handle?.slice(1) ?? DONE;

function StepNode({ id, data: { box, title, across, mistakes, state }, isConnectable }: NodeProps<Step>) {
  const { node, inputs, outputs } = box;
  const update = useUpdateNodeInternals();
  useEffect(() => update(id), [JSON.stringify([inputs, outputs, box.width, across])]);

  function ports(names: string[], side: "input" | "output") {
    const [before, after] = across ? [Position.Left, Position.Right] : [Position.Top, Position.Bottom];
    return names.map((port) => {
      const blamed = side === "input" && mistakes.some(({ field }) => field === port);
      const orders = [DONE, TRIGGER, WHEN].includes(port);
      return (
        <div
          key={port}
          class="flows-port"
          title={port}
          data-blamed={blamed || undefined}
          data-orders={orders || undefined}
        >
          <span>{portName(node.type, port, side)}</span>
          <Handle
            id={handleOf(port)}
            type={side === "input" ? "target" : "source"}
            position={side === "input" ? before : after}
            isConnectable={isConnectable}
          />
        </div>
      );
    });
  }

  return (
    <div
      class="flows-node"
      data-across={across || undefined}
      data-state={state}
      data-blamed={mistakes.length > 0 || undefined}
    >
      <div class="flows-inputs">{ports(inputs, "input")}</div>
      <header>
        <NodeIcon type={node.type} />
        <div>
          <strong>{nameOf(node)}</strong>
          <small>{[title, gistOf(node)].filter(Boolean).join(" · ")}</small>
        </div>
        {mistakes[0] ? (
          <span class="flows-mark" title={mistakes.map(({ message }) => message).join("\n")}>
            <Icon name="warning" />
          </span>
        ) : (
          state && state !== "pending" && <Badge tone={STATES[state][1]}>{STATES[state][0]}</Badge>
        )}
      </header>
      <div class="flows-outputs">{ports(outputs, "output")}</div>
    </div>
  );
}

function DetourEdge({
  sourceX,
  sourceY,
  targetX,
  targetY,
  sourcePosition,
  data,
}: EdgeProps<Edge<{ through: Point[] }>>) {
  let from = { x: sourceX, y: sourceY };
  let path = `M${from.x},${from.y}`;
  for (const to of [...(data?.through ?? []), { x: targetX, y: targetY }]) {
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
    path += sourcePosition === Position.Right ? `C${x},${from.y} ${x},${to.y}` : `C${from.x},${y} ${to.x},${y}`;
    path += ` ${to.x},${to.y}`;
    from = to;
  }
  return <BaseEdge path={path} />;
}

const NODE_TYPES = { step: StepNode };
const EDGE_TYPES = { detour: DetourEdge };

function edgesOf({ graph, selection, states }: Props, steps: Step[], detours: Map<string, Point[]>): Edge[] {
  const places = new Map(steps.map(({ id, position }) => [id, position]));
  return graph.edges.flatMap(({ ends }, at) => {
    if (!ends) return [];
    const blamed = graph.mistakes.some(({ edge }) => edge === at);
    const idle = [ends.source, ends.target].some((end) => states?.get(end) === "skipped");
    const orders = [TRIGGER, WHEN].includes(ends.target_port);
    const through = detours.get(wayOf(places.get(ends.source), places.get(ends.target)));
    return {
      ...(through && !blamed && { type: "detour", data: { through } }),
      id: `${at}`,
      source: ends.source,
      sourceHandle: handleOf(ends.source_port),
      target: ends.target,
      targetHandle: handleOf(ends.target_port),
      selected: selection?.edge === at,
      className: [blamed && "flows-blamed", idle && "flows-idle", orders && "flows-orders"].filter(Boolean).join(" "),
      label: blamed ? t("Mistake") : undefined,
      ariaLabel: t("From {source} to {target}", { source: ends.source, target: ends.target }),
    };
  });
}

function Drawing(props: Props) {
  const { graph, palette, states, selection, onSelect, actions, arrangement, tools } = props;
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const [steps, setSteps] = useState<Step[]>([]);
  const arranged = useMemo(() => ({ across: runsAcross(graph), placed: new Map(), detours: new Map() }), [arrangement]);
  const { across, placed } = arranged;
  const boxes = useMemo(() => boxesOf(graph, palette, across, !!actions), [graph, palette, across]);

  useLayoutEffect(() => {
    placeRest(boxes, graph, across, arranged);
    setSteps((before) => {
      const earlier = new Map(before.map((step) => [step.id, step]));
      return boxes.map((box): Step => {
        const { node, width, height } = box;
        const was = earlier.get(node.id);
        const position = node.position ? { x: node.position[0], y: node.position[1] } : placed.get(node.id);
        const mistakes = graph.mistakes.filter((each) => each.node === node.id);
        const state = states?.get(node.id);
        const title = titleOf(palette, node.type);
        const told = [nameOf(node), title, state && STATES[state][0], mistakes[0] && t("Has a mistake")];
        return {
          ...was,
          id: node.id,
          type: "step",
          position: was?.dragging ? was.position : (position ?? { x: 0, y: 0 }),
          width,
          height,
          ariaLabel: told.filter(Boolean).join(", "),
          data: { box, title, across, mistakes, state },
        };
      });
    });
  }, [boxes, states, placed]);

  useEffect(() => void (arrangement && flow.fitView(FIT)), [arrangement]);

  const selected = steps.find(({ id }) => id === selection?.node);
  useEffect(() => {
    const view = frame.current?.getBoundingClientRect();
    if (!selected || !view || selected.dragging) return;
    const { width, height } = selected.data.box;
    const centre = { x: selected.position.x + width / 2, y: selected.position.y + height / 2 };
    const { x, y } = flow.flowToScreenPosition(centre);
    if (x < view.left || x > view.right || y < view.top || y > view.bottom)
      flow.setCenter(centre.x, centre.y, { zoom: flow.getZoom() });
  }, [selected?.id]);

  const onNodesChange: OnNodesChange<Step> = (changes) => {
    setSteps((before) => changes.applyTo(before));
    for (const change of changes) {
      if (change.type === "select" && change.selected) onSelect({ node: change.id });
      if (change.type === "position" && change.position && !change.dragging) actions?.move(change.id, change.position);
    }
  };

  const onConnectEnd: OnConnectEnd = (event, { isValid, fromHandle }) => {
    const { clientX, clientY } =
      "changedTouches" in event ? (event.changedTouches[0] ?? { clientX: 0, clientY: 0 }) : event;
    const onto = document.elementFromPoint(clientX, clientY)?.closest<HTMLElement>(".react-flow__node")?.dataset.id;
    if (isValid || !fromHandle || !onto || onto === fromHandle.nodeId) return;
    const { nodeId, id, type } = fromHandle;
    const outputs = graph.nodes.find((node) => node.id === onto)?.outputs ?? [];
    if (type === "source") actions?.connect(nodeId, portOf(id), onto);
    else if (outputs.length === 1) actions?.connect(onto, outputs[0] ?? DONE, nodeId, portOf(id));
  };

  function onDrop(event: DragEvent) {
    const type = event.dataTransfer?.getData(DRAGGED_TYPE);
    event.preventDefault();
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    if (type) actions?.add(type, { x: x - 105, y: y - 45 });
  }

  const keys = actions
    ? t("Press Enter to choose it. Then the arrow keys move it, and Delete removes it.")
    : t("Press Enter to see what it did.");
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it takes the events of the nodes and edges inside it.
    <div
      class="flows-canvas"
      ref={frame}
      onDragOver={(event) => event.preventDefault()}
      onDrop={onDrop}
      onKeyDown={({ key }) => ["Delete", "Backspace"].includes(key) && actions?.removeSelected()}
    >
      <ReactFlow
        aria-label={t("Drawing of the workflow")}
        nodes={steps.map((step) =>
          !!step.selected === (step === selected) ? step : { ...step, selected: !step.selected },
        )}
        edges={edgesOf(props, steps, arranged.detours)}
        edgeTypes={EDGE_TYPES}
        nodeTypes={NODE_TYPES}
        onNodesChange={onNodesChange}
        onEdgesChange={(changes) => {
          for (const each of changes) if (each.type === "select" && each.selected) onSelect({ edge: Number(each.id) });
        }}
        onPaneClick={() => onSelect(null)}
        onConnect={(to) => actions?.connect(to.source, portOf(to.sourceHandle), to.target, portOf(to.targetHandle))}
        onConnectEnd={onConnectEnd}
        isValidConnection={({ source, target }) => source !== target}
        nodesDraggable={!!actions}
        nodesConnectable={!!actions}
        edgesFocusable={false}
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        panActivationKeyCode={null}
        zoomOnScroll={!!actions}
        preventScrolling={!!actions}
        minZoom={0.15}
        maxZoom={1.6}
        fitView
        fitViewOptions={FIT}
        ariaLabelConfig={{
          "node.a11yDescription.default": keys,
          "node.a11yDescription.keyboardDisabled": keys,
          "node.a11yDescription.ariaLiveMessage": ({ x, y }) => t("Moved to {x}, {y}", { x, y }),
        }}
      >
        <Background gap={20} size={1.5} />
      </ReactFlow>
      <div class="flows-zoom">
        <Button kind="quiet" iconOnly icon="add" label={t("Zoom in")} onClick={() => flow.zoomIn()} />
        <Button kind="quiet" iconOnly icon="M5 12h14" label={t("Zoom out")} onClick={() => flow.zoomOut()} />
        <Button
          kind="quiet"
          iconOnly
          icon="M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5"
          label={t("Show it all")}
          onClick={() => void flow.fitView(FIT)}
        />
        {tools}
      </div>
    </div>
  );
}

export const Canvas = (props: Props) => (
  <ReactFlowProvider>
    <Drawing {...props} />
  </ReactFlowProvider>
);
