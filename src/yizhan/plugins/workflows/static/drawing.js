import { fill, h, svg } from "../../lib/dom.js";
import { t } from "../../lib/words.js";
import { BOX, layOut } from "./layout.js";

export const STATES = {
  pending: [t("Not reached", "未开始")],
  ready: [t("Queued", "排队中"), "accent"],
  running: [t("Running", "运行中"), "accent"],
  waiting: [t("Waiting", "等待中"), "warn"],
  completed: [t("Done", "已完成"), "good"],
  skipped: [t("Skipped", "已跳过")],
  error: [t("Failed", "失败"), "bad"],
  cancelled: [t("Cancelled", "已取消")],
};
const SMALLEST_SCALE = 0.62;

/** SVG text does not wrap. A Chinese character takes two places. */
function cut(text, places) {
  let left = places;
  const kept = [...text].filter((each) => (left -= each > "\u2e7f" ? 2 : 1) >= 0).join("");
  return kept === text ? text : `${kept}…`;
}

/** Edges leave and enter a box side by side, in the order of their other ends. */
function anchor(box, side, other) {
  const order = box[side].toSorted((a, b) => a.x - b.x), step = Math.min(36, (box.width - 20) / order.length);
  return order.length > 1 ? box.x + step * (order.indexOf(other) - (order.length - 1) / 2) : box.x;
}

function edge({ slots, arrows }) {
  const hops = slots.slice(1).map((to, at) => ({ x1: anchor(slots[at], "below", to), y1: slots[at].y + BOX.height, x2: anchor(to, "above", slots[at]), y2: to.y }));
  const curve = ({ x1, y1, x2, y2 }, at) => `${at ? "L" : "M"}${x1} ${y1}C${x1} ${(y1 + y2) / 2} ${x2} ${(y1 + y2) / 2 - 6} ${x2} ${y2 - 6}`;
  const [first] = hops, last = hops.at(-1);
  const branch = arrows.filter((arrow) => arrow.target_port === "when").map((arrow) => arrow.source_port).join(", ");
  const ports = arrows.map((arrow) => `${arrow.source_port} → ${arrow.target_port}`).join("\n");
  return [
    svg("path.flows-edge", { d: hops.map(curve).join("") }, svg("title", ports)),
    svg("path.flows-tip", { d: `M${last.x2} ${last.y2}l-4 -7h8z` }),
    branch && svg("text.flows-port", { x: (first.x1 + first.x2) / 2, y: (first.y1 + first.y2) / 2 }, cut(branch, 16)),
  ];
}

function box(node, { x, y }, choose) {
  function onkeydown(event) {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose(node.id);
  }
  const pressable = choose ? { role: "button", tabindex: 0, onclick: () => choose(node.id), onkeydown } : {};
  const top = node.progress ? 21 : 29;
  return svg(
    "g.flows-node",
    { transform: `translate(${x} ${y})`, ...pressable },
    svg("title", node.name),
    svg("rect", { x: -BOX.width / 2, rx: 10, ...BOX }),
    svg("text.name", { y: top }, cut(node.name, 18)),
    svg("text", { y: top + 16 }, cut(node.type, 24)),
    svg("text.state", { y: top + 33 }),
  );
}

/** With `choose` its boxes are buttons. Its `show(nodes, chosen)` repaints in place, which keeps the keyboard's focus. */
export function drawing(nodes, choose) {
  if (!nodes.length) return Object.assign(h("div"), { show() {} });
  const { boxes, edges, width, height } = layOut(nodes);
  const drawn = new Map(nodes.map((node) => [node.id, box(node, boxes.get(node.id), choose)])), lines = edges.map(edge);
  const style = { maxWidth: `${width}px`, minWidth: `${SMALLEST_SCALE * width}px` };
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": t("The workflow's graph", "工作流图"), style }, lines, [...drawn.values()]);
  function show(current, chosen) {
    const states = new Map(current.map(({ id, progress }) => [id, progress.state]));
    for (const { id, name } of current) {
      const [words, tone = ""] = STATES[states.get(id)], node = drawn.get(id);
      node.setAttribute("class", `flows-node ${tone}`);
      Object.assign(node, { ariaLabel: `${name}: ${words}`, ariaPressed: String(id === chosen) }).dataset.state = states.get(id);
      fill(node.querySelector(".state"), words);
    }
    edges.forEach(({ source, target }, at) => lines[at][0].classList.toggle("idle", states.get(source) !== "completed" || states.get(target) === "skipped"));
  }
  return Object.assign(h(".flows-canvas", picture), { show });
}
