import { api, session } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { pagedTable } from "../lib/table.js";
import { ask, badge, button, card, copyable, dialog, empty, heading, tabs, time, toast } from "../lib/ui.js";
import { ROLES, t } from "../lib/words.js";

const ROLE = {
  name: "role",
  label: t("Role", "角色"),
  options: ROLES,
  hint: t("Members chat. Staff also answer what is handed to them. Owners can change everything.", "成员可以聊天；客服还能处理转交的问题；所有者可以更改一切。"),
};

function showLink(name, { url }) {
  const about = t(`Send this to ${name}. It works once, within a day.`, `请把链接发给 ${name}。一天内有效，只能使用一次。`);
  dialog(t("Sign-in link", "登录链接"), h("p.muted", about), copyable(url));
}

const add = () =>
  ask({
    title: t("Add an account", "添加账号"),
    fields: [
      { name: "name", label: t("Name", "账号名"), required: true, autocapitalize: "none", hint: t("Lower-case letters and digits.", "小写字母和数字。") },
      ROLE,
    ],
    submit: t("Add", "添加"),
    send: async (account) => showLink(account.name, await api.post("/api/accounts", account)),
  });

const changeRole = ({ name, role }) =>
  ask({
    title: t(`The role of ${name}`, `${name} 的角色`),
    fields: [{ ...ROLE, value: role }],
    submit: t("Save", "保存"),
    send: (change) => api.patch(`/api/accounts/${name}`, change).then(() => toast(t("Saved", "已保存"))),
  });

const remove = ({ name }) =>
  ask({
    title: t(`Remove ${name}?`, `移除 ${name}？`),
    about: t("Their sessions and tokens end at once. Their chats are kept.", "其登录和令牌会立即失效，聊天记录会保留。"),
    submit: t("Remove", "移除"),
    danger: true,
    send: () => api.delete(`/api/accounts/${name}`),
  });

const revoke = ({ id, label }) =>
  ask({ title: t(`Revoke “${label}”?`, `吊销“${label}”？`), submit: t("Revoke", "吊销"), danger: true, send: () => api.delete(`/api/tokens/${id}`) });

const actions = (account) => [
  button(t("Sign-in link", "登录链接"), async () => showLink(account.name, await api.post(`/api/accounts/${account.name}/link`)), { kind: "small" }),
  button(t("Change role", "更改角色"), () => changeRole(account), { kind: "quiet", icon: "edit", iconOnly: true }),
  button(t("Remove", "移除"), () => remove(account), { kind: "quiet", icon: "remove", iconOnly: true }),
];

const accounts = {
  topic: "accounts",
  load: (cursor) => api.get("/api/accounts", { cursor }),
  columns: [
    { label: t("Name", "账号"), cell: ({ name }) => h("span", h("strong", name), name === session.name && h("span.muted", t(" (you)", "（你）"))) },
    { label: t("Role", "角色"), cell: ({ role }) => badge(ROLES[role], role === "owner" && "accent") },
    { label: t("Password", "密码"), cell: (row) => (row.has_password ? badge(t("Set", "已设置"), "good") : badge(t("Not set", "未设置"), "warn")) },
    { label: t("Added", "添加时间"), cell: ({ created }) => time(created) },
    { kind: "actions", cell: actions },
  ],
};

const tokens = {
  topic: "accounts",
  load: (cursor) => api.get("/api/tokens", { cursor }),
  empty: empty(t("No tokens yet", "还没有令牌"), t("Everyone makes their own, under My account.", "每个人都可以在“我的账号”里创建。")),
  columns: [
    { label: t("Token", "令牌"), cell: ({ label }) => h("strong", label) },
    { label: t("Account", "账号"), cell: ({ account }) => account },
    { label: t("Made", "创建时间"), cell: ({ created }) => time(created) },
    { kind: "actions", cell: (token) => button(t("Revoke", "吊销"), () => revoke(token), { kind: "small" }) },
  ],
};

const audit = {
  topic: "audit",
  load: (cursor) => api.get("/api/audit", { cursor }),
  empty: empty(t("Nothing has been changed yet", "还没有任何更改")),
  columns: [
    { label: t("When", "时间"), cell: ({ at }) => time(at) },
    { label: t("Who", "操作者"), cell: ({ actor }) => actor },
    { label: t("Action", "操作"), cell: ({ action }) => badge(action.replaceAll("_", " "), action.startsWith("wrong_") && "bad") },
    { label: t("Details", "详情"), cell: ({ target }) => h("span.muted", target) },
  ],
};

export default async function render({ path, follow }) {
  const view = { tokens, audit }[path[0]] ?? accounts;
  const list = await pagedTable(view);
  follow(view.topic, list.refresh);
  return [
    heading(
      t("Accounts", "账号"),
      t("Who may sign in, and what they have changed.", "谁可以登录，以及他们更改过什么。"),
      button(t("Add account", "添加账号"), add, { kind: "primary", icon: "add" }),
    ),
    tabs([
      { href: "#/accounts", label: t("Accounts", "账号") },
      { href: "#/accounts/tokens", label: t("API tokens", "API 令牌") },
      { href: "#/accounts/audit", label: t("Audit log", "审计日志") },
    ]),
    card({}, list),
  ];
}
