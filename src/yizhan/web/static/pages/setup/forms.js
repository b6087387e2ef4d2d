// The forms that try and add a model or a channel, for the first run and for Settings.

import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { SECRET, testedForm } from "../../lib/setup-form.js";
import { badge, button, field } from "../../lib/ui.js";
import { t } from "../../lib/words.js";

const PLATFORMS = {
  telegram: "Telegram",
  slack: "Slack",
  discord: "Discord",
  dingtalk: t("DingTalk robot", "钉钉机器人"),
  feishu: t("Feishu or Lark bot", "飞书机器人"),
  "wecom-robot": t("WeCom smart robot", "企业微信智能机器人"),
  "wecom-app": t("WeCom app", "企业微信应用"),
  "qq-bot": t("QQ official bot", "QQ 官方机器人"),
  onebot: t("QQ, through OneBot", "QQ（OneBot）"),
  ilink: t("WeChat bot", "微信机器人"),
  gewechat: t("WeChat, through GeWeChat", "微信（GeWeChat）"),
  miniprogram: t("WeChat mini program", "微信小程序"),
  email: t("Email", "电子邮件"),
  matrix: "Matrix",
  "dingtalk-user": t("DingTalk, as you", "钉钉（本人账号）"),
  "feishu-user": t("Feishu, as you", "飞书（本人账号）"),
  "wecom-user": t("WeCom, as you", "企业微信（本人账号）"),
};
const MODEL_APIS = { chat: t("OpenAI-compatible", "OpenAI 兼容"), responses: "OpenAI Responses", anthropic: "Anthropic Messages", ollama: "Ollama" };
const INPUTS = { text: "text", secret: "password", number: "number", switch: "checkbox" };

function unusedName(wanted, taken) {
  let name = wanted;
  for (let count = 2; taken.some((each) => each.name === name); count++) name = `${wanted}-${count}`;
  return name;
}

const tryThenSave = ({ list, fields, itemOf, saved }) =>
  testedForm({
    fields,
    test: (values) => api.post(`/api/setup/${list}/test`, itemOf(values)),
    save: (values) => api.post(`/api/setup/${list}`, itemOf(values)).then(() => saved()),
  });

/** A menu, and under it whatever `formFor` makes of the choice. */
async function chooser(label, options, formFor) {
  const below = h("div");
  async function show(choice) {
    const made = await formFor(choice);
    if (choice === menu.querySelector("select").value) fill(below, made);
  }
  const menu = field({ label, options, onchange: ({ target }) => show(target.value) });
  await show(Object.keys(options)[0]);
  return h(".form", menu, below);
}

/** A button that asks the provider for its models, and then a menu of them which fills in the model's name. */
function offeredModels(node, itemOf, windows) {
  const place = h("div"), name = node.elements.namedItem("model");
  async function list() {
    const offered = await api.post("/api/setup/models/offered", itemOf(Object.fromEntries(new FormData(node))));
    for (const model of offered) windows.set(model.name, model.context_tokens);
    if (!offered.length) return fill(place, h("p.muted", t("The provider lists no models.", "服务商没有列出任何模型。")));
    const options = { "": t("Choose one", "请选择"), ...Object.fromEntries(offered.map((model) => [model.name, model.name])) };
    const onchange = ({ target }) => (name.value = target.value || name.value);
    fill(place, field({ label: t("On offer", "可选模型"), options, value: name.value, onchange }));
  }
  name.closest(".field").after(h(".row", button(t("List the provider's models", "列出服务商的模型"), list, { kind: "small" })), place);
}

export function modelForm({ presets, models, model_apis: apis }, saved) {
  const options = { ...Object.fromEntries(presets.map(({ name, title }) => [name, title])), other: t("Another provider", "其他服务商") };
  return chooser(t("Provider", "服务商"), options, (choice) => {
    const preset = presets.find(({ name }) => name === choice), variable = `\${${preset?.key_variable ?? "MODEL_API_KEY"}}`;
    const hint = t(`It is kept in config.yaml. To use an environment variable, write ${variable}.`, `密钥会保存在 config.yaml。若要使用环境变量，请填写 ${variable}。`);
    const kind = { name: "api", label: t("Kind of API", "接口类型"), options: Object.fromEntries(apis.map((name) => [name, MODEL_APIS[name] ?? name])) };
    const fields = [
      ...(preset ? [] : [kind]),
      { name: "base_url", label: t("Address", "接口地址"), value: preset?.base_url, required: true, placeholder: "https://api.example.com/v1" },
      { name: "api_key", label: t("API key", "API 密钥"), required: Boolean(preset?.key_variable), hint, ...SECRET },
      { name: "model", label: t("Model name", "模型名称"), value: preset?.model, required: true },
    ];
    const windows = new Map();
    const itemOf = (values) => ({ ...values, preset: preset?.name, name: unusedName(preset?.name ?? "main", models), context_tokens: windows.get(values.model) });
    const node = tryThenSave({ list: "models", fields, itemOf, saved });
    offeredModels(node, itemOf, windows);
    return node;
  });
}

/** Labelled by its key, which is the name that the manual and the platform use. */
const keyField = ({ name, kind, required, choices, link, default: value }) => ({
  name: `key.${name}`,
  label: name,
  required,
  value,
  hint: link && h("a", { href: link, target: "_blank", rel: "noreferrer" }, t("Create the app to get it", "创建应用以获取")),
  ...(kind === "choice" ? { options: Object.fromEntries(choices.map((each) => [each, each])) } : { type: INPUTS[kind] }),
  ...(kind === "secret" && SECRET),
  step: kind === "number" && "any",
});

export function channelForm({ channel_types: types, channels }, saved) {
  const options = Object.fromEntries(types.map((type) => [type, PLATFORMS[type] ?? type]));
  return chooser(t("Platform", "平台"), options, async (type) => {
    const keys = await api.get(`/api/setup/channel-types/${type}`), optional = keys.filter(({ required }) => !required);
    const hint = t("Platform ids of people or groups, separated by commas, or * for anyone. Left empty, only owners. The log shows the id of whoever is turned away.", "用户或群的平台 ID，用逗号分隔；* 表示所有人；留空则只有所有者。被拒绝者的 ID 会记在日志里。");
    const fields = [
      { name: "channel", label: t("A name for it", "渠道名称"), value: unusedName(type, channels), required: true },
      ...keys.map(keyField),
      { name: "allow", label: t("Who may talk to it", "谁可以使用"), hint },
    ];
    function itemOf(values) {
      const changed = keys.filter((key) => !["", null, key.default].includes(values[`key.${key.name}`]));
      const allow = values.allow.split(/[\s,，、]+/).filter(Boolean);
      return { id: values.channel, type, allow, keys: Object.fromEntries(changed.map(({ name }) => [name, values[`key.${name}`]])) };
    }
    const node = tryThenSave({ list: "channels", fields, itemOf, saved });
    const fieldNamed = (name) => node.elements.namedItem(name).closest(".field");
    const more = h("details.setup-more", h("summary", t("More keys", "更多配置项")), optional.map(({ name }) => fieldNamed(`key.${name}`)));
    if (optional.length) fieldNamed("allow").after(more);
    return node;
  });
}

export const configured = (items) =>
  items.length > 0 && h(".row", h("span.muted", t("Already added:", "已添加：")), items.map(({ name }) => badge(name, "good")));
