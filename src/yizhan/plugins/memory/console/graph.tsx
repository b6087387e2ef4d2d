// The newest facts as a drawing, with the person in the middle.

import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "#words";

const LONGEST_LABEL = 20;
/** The server's rings are round, and a page is wider than it is tall. */
const FLATTENING = 0.62;

export interface GraphData {
  nodes: { name: string; x: number; y: number }[];
  edges: { start: number; end: number; relation: string; inferred: boolean }[];
}

function Label({ text, ...place }: { text: string; x: number; y: number; class?: string }) {
  const letters = [...text];
  return (
    <text {...place}>
      {letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : text}
      <title>{text}</title>
    </text>
  );
}

export function Graph({ nodes: placed, edges }: GraphData) {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => frame.current?.scrollTo((frame.current.scrollWidth - frame.current.clientWidth) / 2, 0), []);

  const nodes = placed.map((node) => ({ ...node, y: node.y * FLATTENING }));
  const [xs, ys] = [nodes.map(({ x }) => x), nodes.map(({ y }) => y)];
  const [left, top] = [Math.min(...xs) - 90, Math.min(...ys) - 40];
  const [width, height] = [Math.max(...xs) + 90 - left, Math.max(...ys) + 30 - top];
  const lines = edges.flatMap((edge) => {
    const [from, to] = [nodes[edge.start], nodes[edge.end]];
    return from && to ? { ...edge, from, to } : [];
  });
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
    <div class="memory-graph" tabIndex={0} ref={frame}>
      <svg
        viewBox={`${left} ${top} ${width} ${height}`}
        role="img"
        aria-label={t("Memory graph")}
        style={{ maxWidth: `${width}px`, minWidth: `${0.7 * width}px` }}
      >
        {lines.map(({ from, to, inferred }, at) => (
          <line key={at} class={inferred ? "inferred" : undefined} x1={from.x} y1={from.y} x2={to.x} y2={to.y} />
        ))}
        {nodes.map(({ x, y }, at) => (
          <circle key={at} class={at ? undefined : "self"} cx={x} cy={y} r={at ? 6 : 11} />
        ))}
        {lines.map(({ from, to, relation }, at) => (
          <Label
            key={at}
            class="relation"
            text={relation}
            x={from.x + 0.58 * (to.x - from.x)}
            y={from.y + 0.58 * (to.y - from.y) + 4}
          />
        ))}
        {nodes.map(({ x, y, name }, at) => (
          <Label key={at} text={name} x={x} y={y > 1 ? y + 22 : y - (at ? 13 : 18)} />
        ))}
      </svg>
    </div>
  );
}
