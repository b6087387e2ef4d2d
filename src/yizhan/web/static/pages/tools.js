import { api, isRunning } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { pagedTable, table } from "../lib/table.js";
import { badge, button, card, dialog, empty, facts, heading, input, tabs, time } from "../lib/ui.js";
import { number, t } from "../lib/words.js";

const WHO = { anyone: t("Anyone", "所有人"), trusted: t("Trusted people", "受信任的人"), owners: t("Owners", "所有者") };
const STATES = { done: [t("Done", "完成"), "good"], failed: [t("Failed", "失败"), "bad"], refused: [t("Refused", "已拒绝"), "warn"], started: [t("Unfinished", "未结束")] };

/** A checkbox that saves itself, and goes back if that is refused. */
export function toggle(name, enabled, path, done) {
  async function onchange({ target }) {
    const wanted = target.checked;
    try {
      await api.put(path, { enabled: wanted });
    } catch (error) {
      target.checked = !wanted;
      throw error;
    }
    await done?.();
  }
  return input({ type: "checkbox", role: "switch", class: "tools-switch", value: enabled, "aria-label": name, onchange });
}

function effect({ effect: kind, needs_approval: asks }) {
  if (asks) return badge(t("Needs approval", "需审批"), "warn");
  return kind === "reads" ? badge(t("Reads", "只读")) : badge(t("Writes", "写入"), "accent");
}

const toolTable = (tools) =>
  table(
    [
      { label: t("Tool", "工具"), kind: "main", cell: (tool) => h(".tools-text", h(".row", h("strong", tool.name), !tool.available && badge(t("Not set up", "未配置"))), h("span.muted", tool.description.replace(/\s+/g, " "))) },
      { label: t("Effect", "作用"), cell: effect },
      { label: t("For", "可用范围"), cell: ({ who }) => h("span.tools-word", WHO[who] ?? t("Particular people", "特定的人")) },
      { label: t("On", "启用"), kind: "actions", cell: ({ name, enabled }) => toggle(name, enabled, `/api/tools/named/${encodeURIComponent(name)}`) },
    ],
    tools,
  );

const builtIn = async () => card({}, toolTable(await api.get("/api/tools")));

const duration = (seconds) => number(Math.round(1000 * seconds), { style: "unit", unit: "millisecond" });

const showCall = (call) =>
  dialog(
    call.tool,
    facts([[t("When", "时间"), time(call.at)], [t("For", "请求人"), call.person], [t("Chat", "会话"), call.chat], [t("Took", "耗时"), duration(call.seconds)]]),
    h("pre.verbatim", call.arguments),
    h("p.problem", call.error),
  );

async function calls(follow) {
  const list = await pagedTable({
    load: (cursor) => api.get("/api/tools/calls", { cursor }),
    empty: empty(t("No tool has been called", "还没有调用过工具"), t("Calls by a model or a workflow are kept here for 30 days.", "模型和工作流的工具调用会在这里保留 30 天。")),
    columns: [
      { label: t("Tool", "工具"), kind: "main", cell: (call) => h(".tools-text", h("strong", call.tool), h("span.muted", call.error || call.arguments)) },
      { label: t("For", "请求人"), cell: (call) => call.person },
      { label: t("Result", "结果"), cell: (call) => badge(...STATES[call.state]) },
      { label: t("Took", "耗时"), kind: "number", cell: (call) => duration(call.seconds) },
      { label: t("When", "时间"), cell: (call) => time(call.at) },
      { kind: "actions", cell: (call) => button(t("Details", "详情"), () => showCall(call), { kind: "small" }) },
    ],
  });
  follow(["messages:posted", "flows"], list.refresh, 2000);
  return card({}, list);
}

function server({ name, transport, who, enabled, tools }) {
  const path = `/api/tools/servers/${encodeURIComponent(name)}`;
  async function check() {
    const names = await api.post(`${path}/check`);
    dialog(t(`${name} answers`, `${name} 连接正常`), h("p.muted", t(`Tools: ${names.length}`, `共 ${names.length} 个工具`)), h(".row", names.map((each) => badge(each))));
  }
  const actions = [button(t("Check", "测试连接"), check, { kind: "small" }), toggle(name, enabled, path)];
  const unknown = h("p.muted", t("Its tools show here while it is on, once it has been used.", "启用并使用过一次后，它的工具会显示在这里。"));
  return card({ title: name, about: `${transport} · ${WHO[who]}`, actions }, tools.length ? toolTable(tools) : unknown);
}

async function servers() {
  const found = await api.get("/api/tools/servers");
  const hint = t("Add one under mcpServers, as you would for any MCP client.", "在 mcpServers 下添加，写法与其他 MCP 客户端相同。");
  const settings = h("a.button", { href: "#/settings/file" }, t("Open Settings", "打开设置"));
  return found.length ? found.map(server) : card({}, empty(t("No MCP servers", "没有 MCP 服务器"), hint, settings));
}

export default async function render({ path, follow }) {
  return [
    heading(t("Tools", "工具"), t("What a model may do, for whom, and what it has done.", "模型能做什么、为谁做，以及做过什么。")),
    tabs([
      { href: "#/tools", label: t("Built in", "内置工具") },
      { href: "#/tools/calls", label: t("Call log", "调用记录") },
      ...(isRunning("mcp") ? [{ href: "#/tools/servers", label: t("MCP servers", "MCP 服务器") }] : []),
    ]),
    await ({ calls, servers }[path[0]] ?? builtIn)(follow),
  ];
}
