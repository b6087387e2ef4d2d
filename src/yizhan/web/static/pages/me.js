import { api, changeAccess, session } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { pagedTable } from "../lib/table.js";
import { ask, button, card, copyable, dialog, empty, facts, form, heading, time, toast } from "../lib/ui.js";
import { ROLES, t } from "../lib/words.js";

function passwordForm(place = h("div")) {
  const secret = { type: "password", required: true };
  const current = { ...secret, name: "current", label: t("Current password", "当前密码"), autocomplete: "current-password" };
  const hint = t("Ten characters or more. Your other browsers will be signed out.", "至少 10 个字符。其他浏览器会被退出登录。");
  const fresh = { ...secret, name: "password", label: t("New password", "新密码"), autocomplete: "new-password", minlength: 10, hint };
  async function send(values) {
    await changeAccess(() => api.put("/api/me/password", values));
    toast(t("Password saved", "密码已保存"));
    passwordForm(place);
  }
  return fill(place, form({ fields: session.by_link ? [fresh] : [current, fresh], submit: t("Save password", "保存密码"), send }));
}

const makeToken = () =>
  ask({
    title: t("New token", "新建令牌"),
    fields: [{ name: "label", label: t("What is it for?", "用途"), required: true, maxlength: 80 }],
    submit: t("Make token", "创建"),
    async send(values) {
      const { token } = await api.post("/api/me/tokens", values);
      dialog(t("Your token", "你的令牌"), h("p.muted", t("Copy it now. It is not shown again.", "请立即复制，之后不会再显示。")), copyable(token));
    },
  });

const revoke = ({ id, label }) =>
  ask({ title: t(`Revoke “${label}”?`, `吊销“${label}”？`), submit: t("Revoke", "吊销"), danger: true, send: () => api.delete(`/api/me/tokens/${id}`) });

export default async function render({ follow }) {
  const tokens = await pagedTable({
    load: (cursor) => api.get("/api/me/tokens", { cursor }),
    empty: empty(t("No tokens yet", "还没有令牌"), t("A token lets a script or a chat client act as you.", "脚本或聊天客户端可以用令牌以你的身份访问。")),
    columns: [
      { label: t("Token", "令牌"), cell: ({ label }) => h("strong", label) },
      { label: t("Made", "创建时间"), cell: ({ created }) => time(created) },
      { kind: "actions", cell: (token) => button(t("Revoke", "吊销"), () => revoke(token), { kind: "small" }) },
    ],
  });
  follow("accounts", tokens.refresh);
  const details = facts([
    [t("Name", "账号"), session.name],
    [t("Role", "角色"), ROLES[session.role]],
    [t("Identity", "身份"), h("code", `web:${session.name}`)],
    [t("OpenAI base URL", "OpenAI 接口地址"), h("code", `${location.origin}/v1`)],
    ["API", h("a", { href: "/api/docs", target: "_blank" }, t("Reference", "接口文档"))],
  ]);
  return [
    heading(t("My account", "我的账号"), t("Your password, and access for your own programs.", "你的密码，以及供程序使用的访问令牌。")),
    h(".columns", card({ title: t("Details", "基本信息") }, details), card({ title: t("Password", "密码") }, passwordForm())),
    card({ title: t("API tokens", "API 令牌"), actions: button(t("New token", "新建令牌"), makeToken, { icon: "add" }) }, tokens),
  ];
}
