import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { pagedTable, table } from "../../lib/table.js";
import { ask, badge, button, card, empty, heading, input, time } from "../../lib/ui.js";
import { t } from "../../lib/words.js";
import { drawing, STATES } from "./drawing.js";
import { back, run } from "./run.js";

const RUN_STATES = ["running", "waiting", "completed", "error", "cancelled"];

function start(flow) {
  const field = ({ name, type, required, description, default: usual }, at) => ({
    name: `input-${at}`,
    label: name,
    hint: description || type,
    required: required && usual === null,
    placeholder: typeof usual === "object" ? usual && JSON.stringify(usual) : String(usual),
  });
  ask({
    title: t(`Start ${flow.name}`, `启动 ${flow.name}`),
    about: t("It runs for real, with your permissions.", "会以你的权限真实运行。"),
    fields: flow.inputs.map(field),
    submit: t("Start", "启动"),
    async send(values) {
      const inputs = Object.fromEntries(flow.inputs.map(({ name }, at) => [name, values[`input-${at}`]]));
      location.hash = `#/flows/runs/${(await api.post("/api/flows/runs", { flow: flow.name, inputs })).id}`;
    },
  });
}

const startButton = (flow, kind) => !flow.problem && button(t("Start", "启动"), () => start(flow), { kind });

async function file(name) {
  const { flow, nodes } = await api.get(`/api/flows/files/${encodeURIComponent(name)}`);
  return [back(), heading(flow.name, flow.description, startButton(flow, "primary")), card({}, flow.problem ? h("p.problem", flow.problem) : drawing(nodes))];
}

function files(flows) {
  if (!flows.length) {
    const hint = t("Put a YAML or JSON file in the home's flows folder. The project's examples/flows has some to copy.", "把 YAML 或 JSON 文件放进数据目录的 flows 文件夹，可参考项目的 examples/flows。");
    return empty(t("No workflows yet", "还没有工作流"), hint, null, "branch");
  }
  const named = ({ name, description, problem }) =>
    h(".flows-name", h("a", { href: `#/flows/files/${encodeURIComponent(name)}` }, name), h("span.muted", problem || description));
  const who = ({ allow, problem }) => (problem ? "–" : allow.includes("*") ? t("Anyone", "所有人") : [t("Owners", "所有者"), ...allow].join(", "));
  return table(
    [
      { label: t("Workflow", "工作流"), kind: "main", cell: named },
      { label: t("Who may start it", "谁能启动"), cell: who },
      { kind: "actions", cell: (flow) => startButton(flow, "small") || badge(t("Has a mistake", "文件有误"), "bad") },
    ],
    flows,
  );
}

async function overview(follow) {
  const options = { "": t("Any state", "全部状态"), ...Object.fromEntries(RUN_STATES.map((name) => [name, STATES[name][0]])) };
  const state = input({ options, "aria-label": t("State", "状态"), onchange: () => runs.restart() });
  const runs = await pagedTable({
    load: (cursor) => api.get("/api/flows/runs", { cursor, state: state.value || null }),
    empty: empty(t("No runs", "没有运行记录"), t("Start one here, in chat with /flow, on a schedule or by a webhook.", "可以在这里、在聊天里用 /flow、定时或通过 webhook 启动。"), null, "history"),
    columns: [
      { label: t("Run", "运行"), kind: "main", cell: (each) => h(".flows-name", h("a", { href: `#/flows/runs/${each.id}` }, `${each.flow} #${each.id}`), each.error && h("span.muted", each.error)) },
      { label: t("State", "状态"), cell: (each) => badge(...STATES[each.state]) },
      { label: t("Started by", "发起人"), cell: (each) => each.starter },
      { label: t("When", "时间"), cell: (each) => time(each.created) },
    ],
  });
  follow("flows", runs.refresh);
  return [
    heading(t("Workflows", "工作流"), t("Steps that run in order, wait for people, and survive a restart.", "按顺序执行、可等待人工、重启也不丢的步骤。")),
    card({}, files(await api.get("/api/flows"))),
    card({ title: t("Runs", "运行记录"), actions: state }, runs),
  ];
}

export default function render({ path: [kind, name], follow }) {
  if (kind === "runs" && name) return run(name, follow);
  return kind === "files" && name ? file(name) : overview(follow);
}
