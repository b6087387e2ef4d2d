// Charts as SVG. The plot stretches to its box, and the labels are HTML so that they stay readable on a phone.

import type { ComponentChildren } from "preact";
import { formatNumber } from "../lib/format";

const MOST_LABELS = 7;
const TICKS = [1, 0.75, 0.5, 0.25, 0];
const GREY = 5;

export interface Series {
  name: string;
  /** None is negative. */
  values: (number | null)[];
  grey?: boolean;
}

export interface Chart {
  title: string;
  labels: string[];
  series: Series[];
  format?: (value: number) => string;
  /** Where the scale ends. By default, at a round number above the values. */
  top?: number;
}

const colour = (index: number, grey?: boolean) => `series-${grey ? GREY : index % 6}`;

function roundUp(most: number) {
  const unit = 10 ** Math.floor(Math.log10((most || 4) / 4));
  return 4 * unit * ([1, 2, 3, 5].find((step) => 4 * unit * step >= (most || 4)) ?? 10);
}

const Legend = ({ series }: { series: Omit<Series, "values">[] }) => (
  <div class="legend">
    {series.map(({ name, grey }, index) => (
      <span key={name}>
        <i class={colour(index, grey)} />
        {name}
      </span>
    ))}
  </div>
);

type Draw = (width: number, y: (value: number) => number) => ComponentChildren;
type FrameProps = Chart & { most: number; draw: Draw };

function Frame({ title, labels, series, format = formatNumber, most, draw, top = roundUp(most) }: FrameProps) {
  const width = 100 / labels.length;
  const every = Math.ceil(labels.length / MOST_LABELS);
  const reading = (at: number) => [
    labels[at],
    ...series.map(({ name, values }) => `${name}: ${format(values[at] ?? 0)}`),
  ];
  return (
    <figure class="chart">
      <div class="scale">
        {TICKS.map((tick) => (
          <span key={tick}>{format(top * tick)}</span>
        ))}
      </div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={title}>
        {TICKS.map((tick) => (
          <line key={tick} class="rule" x2={100} y1={100 * tick} y2={100 * tick} />
        ))}
        {draw(width, (value) => 100 - (100 * value) / top)}
        {labels.map((_, at) => (
          <rect key={at} class="hover" x={at * width} width={width} height={100}>
            <title>{reading(at).join("\n")}</title>
          </rect>
        ))}
      </svg>
      <div class="marks">
        {labels.map(
          (label, at) =>
            at % every === 0 && (
              <span key={at} style={{ left: `${(at + 0.5) * width}%` }}>
                {label}
              </span>
            ),
        )}
      </div>
      {series.length > 1 && <Legend series={series} />}
    </figure>
  );
}

/** The series are stacked. */
export function BarChart(chart: Chart) {
  const below = (count: number, at: number) =>
    chart.series.slice(0, count).reduce((sum, { values }) => sum + (values[at] ?? 0), 0);
  const draw: Draw = (width, y) => {
    const thickness = Math.min(0.64 * width, 7);
    return chart.series.map(({ name, values, grey }, index) => (
      <g key={name} class={colour(index, grey)}>
        {values.map((value, at) => (
          <rect
            key={at}
            x={(at + 0.5) * width - thickness / 2}
            width={thickness}
            y={y(below(index + 1, at))}
            height={100 - y(value ?? 0)}
          />
        ))}
      </g>
    ));
  };
  return (
    <Frame {...chart} draw={draw} most={Math.max(0, ...chart.labels.map((_, at) => below(chart.series.length, at)))} />
  );
}

/** A null leaves a gap. */
export function LineChart(chart: Chart) {
  const draw: Draw = (width, y) =>
    chart.series.map(({ name, values, grey }, index) => {
      const steps = values.map((value, at) =>
        value == null ? "" : `${values[at - 1] == null ? "M" : "L"}${(at + 0.5) * width} ${y(value)}`,
      );
      const dots = steps.filter((step, at) => step && !steps[at - 1] && !steps[at + 1]).map((step) => `${step}h0`);
      return (
        <g key={name} class={colour(index, grey)}>
          <path class="line" d={steps.join("")} />
          <path class="line dots" d={dots.join("")} />
        </g>
      );
    });
  return (
    <Frame {...chart} draw={draw} most={Math.max(0, ...chart.series.flatMap(({ values }) => values.map(Number)))} />
  );
}

/** Parts of a whole. */
export function RingChart({
  title,
  parts,
  format = formatNumber,
}: Pick<Chart, "title" | "format"> & { parts: { name: string; value: number }[] }) {
  const sumTo = (count: number) => parts.slice(0, count).reduce((sum, { value }) => sum + value, 0);
  const share = (value: number) => (100 * value) / (sumTo(parts.length) || 1);
  return (
    <figure class="ring">
      <svg viewBox="-50 -50 100 100" role="img" aria-label={title}>
        {parts.map(({ name, value }, index) => (
          <circle
            key={name}
            class={colour(index)}
            r={40}
            pathLength={100}
            stroke-dasharray={`${share(value)} 100`}
            stroke-dashoffset={-share(sumTo(index))}
          />
        ))}
      </svg>
      <Legend series={parts.map(({ name, value }) => ({ name: `${name} · ${format(value)}` }))} />
    </figure>
  );
}
