// One run, live.

import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { ask, badge, button, card, facts, heading, time } from "../../lib/ui.js";
import { date, t } from "../../lib/words.js";
import { drawing, STATES } from "./drawing.js";

export const back = () => h("a.flows-back", { href: "#/flows" }, t("← Workflows", "← 工作流"));

const valuesOf = (values) =>
  Object.entries(values).map(([name, value]) => h("div", h("small.muted", name), h("pre.verbatim", typeof value === "string" ? value : JSON.stringify(value, null, 2))));

function details({ id, name, type, progress }, values, steer) {
  const reset = () =>
    ask({
      title: t(`Run again from ${name}?`, `从 ${name} 重新运行？`),
      about: t("This node and all after it run afresh. Whatever they sent or wrote is done again.", "这个节点及其后的节点都会重新执行，发送和写入也会再做一次。"),
      submit: t("Reset", "重置"),
      danger: true,
      send: () => steer("resume", { reset: [id] }),
    });
  const times = [[t("Began", "开始"), progress.started], [t("Ended", "结束"), progress.ended], [t("Waits until", "等到"), progress.due]];
  return card(
    { title: name, about: type, actions: badge(...STATES[progress.state]) },
    facts(times.filter(([, at]) => at).map(([label, at]) => [label, time(at)])),
    h("p.problem", progress.error),
    valuesOf(values),
    h(
      ".row",
      progress.state === "waiting" && progress.approval && h("a.button.small.primary", { href: "#/inbox" }, t("Decide in the Inbox", "去收件箱处理")),
      progress.state !== "pending" && button(t("Reset this node", "重置此节点"), reset, { kind: "small" }),
    ),
  );
}

function head({ id, flow, state, starter, created }, steer) {
  const cancel = () => ask({ title: t("Cancel this run?", "取消这次运行？"), submit: t("Cancel the run", "取消运行"), danger: true, send: () => steer("cancel") });
  return heading(
    `${flow} #${id}`,
    `${starter} · ${date(created)}`,
    badge(...STATES[state]),
    ["running", "waiting"].includes(state) && button(t("Cancel the run", "取消运行"), cancel),
    ["error", "cancelled"].includes(state) && button(t("Resume", "继续运行"), () => steer("resume", {}), { kind: "primary" }),
  );
}

export async function run(number, follow) {
  const path = `/api/flows/runs/${encodeURIComponent(number)}`, first = await api.get(path);
  const top = h("div"), problem = h("p.problem"), side = h("div", { "aria-live": "polite" });
  const steer = (action, body) => api.post(`${path}/${action}`, body).then(refresh);
  let chosen = first.nodes.find(({ progress }) => ["error", "waiting"].includes(progress.state))?.id, requests = 0, shown;
  const graph = drawing(first.nodes, (id) => {
    chosen = id === chosen ? undefined : id;
    refresh();
  });
  async function refresh() {
    const request = ++requests;
    const [now, values] = await Promise.all([api.get(path), api.get(`${path}/values`, { node: chosen })]);
    if (request !== requests) return;
    graph.show(now.nodes, chosen);
    const node = now.nodes.find(({ id }) => id === chosen);
    if (shown === (shown = JSON.stringify([now.run, node, values]))) return;
    fill(top, head(now.run, steer));
    fill(problem, now.run.error);
    const inputs = { title: t("Inputs", "输入"), about: t("Choose a node to see what it gave.", "点选节点可查看它的输出。") };
    fill(side, node ? details(node, values, steer) : card(inputs, valuesOf(values)));
  }
  await refresh();
  follow("flows", refresh, 300)();
  return [back(), top, problem, h(".flows-run", card({}, graph), side)];
}
