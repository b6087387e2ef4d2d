import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { table } from "../lib/table.js";
import { ask, button, card, dialog, empty, form, heading, tabs, toast } from "../lib/ui.js";
import { t } from "../lib/words.js";
import { fileEditor } from "./settings/editor.js";
import { channelForm, modelForm } from "./setup/forms.js";

async function general() {
  let seen = await api.get("/api/settings/general");
  const fields = [
    { name: "timezone", label: t("Time zone", "时区"), required: true, list: "settings-zones", hint: t("For schedules, quiet hours and the days of charts.", "用于定时任务、免打扰时段和图表的日期。") },
    { name: "language", label: t("Default language", "默认语言"), options: { en: "English", zh: "中文" }, hint: t("Until a chat's own language is known.", "在判断出会话的语言之前使用。") },
    { name: "merge_window", label: t("Seconds to wait for the rest of a burst", "等待连续消息的秒数"), type: "number", min: 0, step: "any", required: true },
    { name: "public_url", label: t("Public address", "公开地址"), type: "url", placeholder: "https://yizhan.example.com", hint: t("Only if people reach the console by name, as through a proxy.", "仅在通过域名（如反向代理）访问控制台时需要。") },
  ];
  async function send(values) {
    const edited = { ...values, public_url: values.public_url || null };
    await api.put("/api/settings/general", { ...edited, seen });
    seen = edited;
    toast(t("Saved", "已保存"));
  }
  const zones = h("datalist", { id: "settings-zones" }, Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })));
  return card({}, h(".settings-form", form({ fields: fields.map((each) => ({ ...each, value: seen[each.name] })), submit: t("Save", "保存"), send })), zones);
}

const LISTS = {
  models: {
    title: t("Models", "模型"),
    about: t("Tried in this order when one fails.", "出错时按此顺序切换。"),
    kind: t("Model", "模型"),
    add: t("Add a model", "添加模型"),
    none: [t("No model", "没有模型"), t("Answers are quoted from your documents.", "回答将直接引用文档。")],
    form: modelForm,
  },
  channels: {
    title: t("Channels", "渠道"),
    about: t("The overview shows whether each is connected.", "连接状态见“概览”。"),
    kind: t("Type", "类型"),
    add: t("Add a channel", "添加渠道"),
    none: [t("Only web chat so far", "目前只有网页聊天"), t("Connect the chat app that your people already use.", "接入大家常用的聊天软件吧。")],
    form: channelForm,
  },
};

async function listOf(key) {
  const words = LISTS[key], body = h("div");
  let state;
  const remove = ({ name }) =>
    ask({
      title: t(`Remove ${name}?`, `移除 ${name}？`),
      about: t("Its keys are taken out of config.yaml. Chats are kept.", "其配置会从 config.yaml 中删除，聊天记录会保留。"),
      submit: t("Remove", "移除"),
      danger: true,
      send: () => api.delete(`/api/setup/${key}/${encodeURIComponent(name)}`).then(load),
    });
  async function add() {
    const opened = dialog(words.add, await words.form(state, () => load().then(() => opened.close())));
  }
  async function load() {
    state = await api.get("/api/setup");
    const columns = [
      { label: t("Name", "名称"), cell: ({ name }) => h("strong", name) },
      { label: words.kind, cell: ({ kind }) => kind },
      { kind: "actions", cell: (row) => button(t("Remove", "移除"), () => remove(row), { kind: "small" }) },
    ];
    fill(body, state[key].length ? table(columns, state[key]) : empty(...words.none));
  }
  await load();
  return card({ ...words, actions: button(words.add, add, { kind: "primary", icon: "add" }) }, body);
}

export default async function render({ path, signal }) {
  const view = Object.hasOwn(LISTS, path[0]) ? listOf(path[0]) : path[0] === "file" ? fileEditor(signal) : general();
  return [
    heading(t("Settings", "设置"), t("Changes are checked, written to config.yaml and take effect at once.", "更改经校验后写入 config.yaml，并立即生效。")),
    tabs([
      { href: "#/settings", label: t("General", "常规") },
      { href: "#/settings/models", label: LISTS.models.title },
      { href: "#/settings/channels", label: LISTS.channels.title },
      { href: "#/settings/file", label: "config.yaml" },
    ]),
    await view,
  ];
}
