import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { ask, badge, button, card, copyable, dialog, empty, facts, heading, toast } from "../../lib/ui.js";
import { number, say, t } from "../../lib/words.js";

const listOf = (text) => text.split(/[\s,，、]+/).filter(Boolean);

function edit({ name, form, signed }, done) {
  const keep = signed ? t("Left empty, it stays as it is.", "留空则保持不变。") : t("Leave it empty if visitors need not be identified.", "无需识别访客身份时留空。");
  const fields = [
    !name && { name: "name", label: t("A name for it", "名称"), value: "site", required: true, hint: t("It is part of the link.", "会出现在链接中。") },
    { name: "origins", type: "textarea", rows: 2, label: t("Sites that may show it", "允许嵌入的网站"), value: form.origins.join("\n"), placeholder: "https://www.example.com", hint: t("One a line. The link works without any.", "每行一个。只用链接时可以不填。") },
    { name: "title", label: t("Title", "标题"), value: form.title, maxlength: 60 },
    { name: "greeting", type: "textarea", rows: 2, label: t("Greeting", "欢迎语"), value: form.greeting, maxlength: 1000 },
    { name: "color", type: "color", label: t("Colour", "颜色"), value: form.color },
    { name: "per_minute", type: "number", min: 1, required: true, label: t("Messages a minute, for each visitor", "每位访客每分钟的消息数"), value: form.per_minute },
    { name: "daily_tokens", type: "number", min: 0, required: true, label: t("Model tokens a day, for all visitors", "所有访客每天的模型 token 数"), value: form.daily_tokens },
    { name: "tools", label: t("Tools that visitors may use", "访客可用的工具"), value: form.tools.join(", "), hint: t("Their names, separated by commas.", "工具名称，用逗号分隔。") },
    { name: "secret", type: "password", autocomplete: "new-password", label: t("The secret that your site signs tokens with", "网站用于签发令牌的密钥"), hint: `${t("At least 32 characters.", "至少 32 个字符。")} ${keep}` },
    { name: "anonymous", type: "checkbox", label: t("Let anonymous visitors in", "允许匿名访客"), value: form.anonymous },
    name && { name: "enabled", type: "checkbox", label: t("On", "启用"), value: form.enabled },
  ];
  ask({
    title: name ?? t("Add a widget", "添加聊天窗口"),
    fields: fields.filter(Boolean),
    submit: t("Save", "保存"),
    async send(values) {
      const change = { ...values, origins: listOf(values.origins), tools: listOf(values.tools), seen: name && form };
      await api.put(`/api/widgets/${encodeURIComponent(name ?? values.name)}`, change);
      toast(t("Saved", "已保存"));
      await done();
    },
  });
}

function widgetCard(widget, done) {
  const { name, form, link, warnings } = widget;
  const send = () => api.delete(`/api/setup/channels/${name}`).then(done);
  const remove = () => ask({ title: t("Remove this widget?", "移除这个聊天窗口？"), about: t("Its chats are kept.", "已有的会话会保留。"), submit: t("Remove", "移除"), danger: true, send });
  const tryIt = () => dialog(t("As a visitor", "以访客身份试用"), h("iframe.widget-trial", { src: `/widget/${name}`, title: name }));
  const actions = [
    !form.enabled && badge(t("Off", "已停用"), "warn"),
    form.enabled && form.anonymous && button(t("Try it", "试用"), tryIt),
    button(t("Edit", "编辑"), () => edit(widget, done)),
    button(t("Remove", "移除"), remove, { kind: "quiet", icon: "remove", iconOnly: true }),
  ];
  return card(
    { title: name, actions },
    h(
      ".stack",
      warnings.map((warning) => h("p.widget-warning", say(warning).replaceAll("`", ""))),
      facts([[t("Shown on", "允许的网站"), form.origins.join(", ") || t("No site yet", "还没有网站")]]),
      h("p", t("Put this in your site's pages:", "把这一行放进网站的页面：")),
      copyable(`<script src="${link}/embed.js" async></script>`),
      form.anonymous && [h("p", t("Or give guests this link:", "或者把这个链接发给访客：")), copyable(link)],
    ),
  );
}

function documentsCard({ documents, some_documents: some }) {
  const about = t(
    "Anyone who finds a widget can ask about every document that is for everyone. Restrict the internal ones first, under Knowledge.",
    "任何人都可以通过聊天窗口询问所有人可读的文档。请先在“知识库”中限制内部文档的可读范围。",
  );
  const title = t(`Documents that visitors can read: ${number(documents)}`, `访客可读的文档：${number(documents)} 份`);
  return card({ title, about }, h("p.verbatim", some.join(", ") + (documents > some.length ? " …" : "")));
}

export default async function render() {
  const body = h(".stack");
  let state;
  async function refresh() {
    state = await api.get("/api/widgets");
    const none = card({}, empty(t("No widget yet", "还没有聊天窗口"), t("Add one to get a script tag and a link.", "添加后即可获得嵌入代码和链接。")));
    fill(body, documentsCard(state), state.widgets.length ? state.widgets.map((widget) => widgetCard(widget, refresh)) : none);
  }
  await refresh();
  const add = button(t("Add a widget", "添加聊天窗口"), () => edit({ form: state.defaults }, refresh), { kind: "primary", icon: "add" });
  return [heading(t("Website", "网站"), t("A chat for your site's visitors.", "供网站访客使用的聊天窗口。"), add), body];
}
