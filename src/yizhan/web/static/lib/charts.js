// Charts as SVG. The plot stretches to its box, and the labels are HTML so that they stay readable on a phone.

import { h, svg } from "./dom.js";
import { number } from "./words.js";

const MOST_LABELS = 7;
const TICKS = [1, 0.75, 0.5, 0.25, 0];
const GREY = 5;
const colour = (index, { grey } = {}) => `series-${grey ? GREY : index % 6}`;

function roundUp(most) {
  const unit = 10 ** Math.floor(Math.log10((most || 4) / 4));
  return 4 * unit * [1, 2, 3, 5, 10].find((step) => 4 * unit * step >= (most || 4));
}

const legend = (series) => h(".legend", series.map((each, index) => h("span", h("i", { class: colour(index, each) }), each.name)));

function frame({ title, labels, series, format = number }, most, draw) {
  const top = roundUp(most), width = 100 / labels.length, every = Math.ceil(labels.length / MOST_LABELS);
  const y = (value) => 100 - (100 * value) / top;
  const reading = (label, at) => [label, ...series.map(({ name, values }) => `${name}: ${format(values[at] ?? 0)}`)].join("\n");
  const plot = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": title },
    TICKS.map((tick) => svg("line.rule", { x2: 100, y1: 100 * tick, y2: 100 * tick })),
    draw(width, y),
    labels.map((label, at) => svg("rect.hover", { x: at * width, width, height: 100 }, svg("title", reading(label, at)))),
  );
  const marks = labels.map((label, at) => at % every === 0 && h("span", { style: { left: `${(at + 0.5) * width}%` } }, label));
  const scale = h(".scale", TICKS.map((tick) => h("span", format(top * tick))));
  return h("figure.chart", scale, plot, h(".marks", marks), series.length > 1 && legend(series));
}

/** { title, labels, series: [{ name, values, grey }], format }. Values are not negative, and series are stacked. */
export function barChart(chart) {
  const below = (count, at) => chart.series.slice(0, count).reduce((sum, { values }) => sum + (values[at] ?? 0), 0);
  const most = Math.max(0, ...chart.labels.map((_, at) => below(chart.series.length, at)));
  return frame(chart, most, (width, y) =>
    chart.series.map(({ values }, index) =>
      values.map((value, at) => {
        const thickness = Math.min(0.64 * width, 7);
        const box = { x: (at + 0.5) * width - thickness / 2, width: thickness, y: y(below(index + 1, at)), height: 100 - y(value ?? 0) };
        return svg("rect", { class: colour(index, chart.series[index]), ...box });
      }),
    ),
  );
}

/** Takes what `barChart` takes. A null leaves a gap. */
export function lineChart(chart) {
  return frame(chart, Math.max(0, ...chart.series.flatMap(({ values }) => values)), (width, y) =>
    chart.series.map(({ values }, index) => {
      const step = (value, at) => (value == null ? "" : `${values[at - 1] == null ? "M" : "L"}${(at + 0.5) * width} ${y(value)}`);
      const alone = (value, at) => value != null && values[at - 1] == null && values[at + 1] == null;
      const dots = values.map((value, at) => (alone(value, at) ? `${step(value, at)}h0` : ""));
      return svg("g", { class: colour(index) }, svg("path.line", { d: values.map(step).join("") }), svg("path.line.dots", { d: dots.join("") }));
    }),
  );
}

/** Parts of a whole: { title, parts: [{ name, value }], format }. */
export function ringChart({ title, parts, format = number }) {
  const total = parts.reduce((sum, { value }) => sum + value, 0) || 1;
  let passed = 0;
  const arcs = parts.map(({ value }, index) => {
    const share = (100 * value) / total;
    const dashes = { "stroke-dasharray": `${share} 100`, "stroke-dashoffset": -passed };
    passed += share;
    return svg("circle", { class: colour(index), r: 40, pathLength: 100, ...dashes });
  });
  const ring = svg("svg", { viewBox: "-50 -50 100 100", role: "img", "aria-label": title }, arcs);
  return h("figure.ring", ring, legend(parts.map(({ name, value }) => ({ name: `${name} · ${format(value)}` }))));
}
