import { api } from "/static/lib/api.js";
import { fill, h } from "/static/lib/dom.js";
import { groupsField, groupsOf, listOf, SECRET, testedForm } from "/static/lib/setup-form.js";
import { ask, badge, button, card, dialog, heading, time } from "/static/lib/ui.js";
import { t } from "/static/lib/words.js";

const TITLES = { ldap: t("LDAP or Active Directory", "LDAP 或 Active Directory"), feishu: t("Feishu", "飞书"), dingtalk: t("DingTalk", "钉钉"), wecom: t("WeCom", "企业微信"), slack: "Slack" };

function fieldsOf({ kind, keys, channels }) {
  const text = (name, label, more) => ({ name, label, value: keys?.[name], ...more });
  const hint = t("One a line: our group, a colon, and the name or id of theirs. Those inside it count too.", "每行一条：驿站的分组、冒号、对方分组或部门的名称或 ID。下级也算在内。");
  const groups = groupsField(keys?.groups, hint, t("hr: Human Resources", "hr: 人事部"));
  if (kind !== "ldap") return [text("channel", t("Channel", "渠道"), { options: Object.fromEntries(channels.map((id) => [id, id])) }), groups];
  return [
    text("url", t("Address", "地址"), { required: true, placeholder: "ldaps://dc.example.com" }),
    text("bind_dn", t("Sign in as", "绑定账号（DN）"), { required: true, placeholder: "cn=yizhan,ou=services,dc=example,dc=com" }),
    { name: "password", label: t("Password", "密码"), required: !keys, hint: keys && t("Leave it empty to keep the saved one.", "留空则沿用已保存的密码。"), ...SECRET },
    text("base_dn", t("Search under", "搜索起点（Base DN）"), { required: true, placeholder: "dc=example,dc=com" }),
    groups,
    { name: "identities", label: t("Identities", "身份"), value: keys?.identities.join(", "), placeholder: "tg:{telegramId}", hint: t("Attributes that hold people's ids. Without any, people are matched by email.", "保存各平台 ID 的属性。不填则按邮箱匹配。") },
  ];
}

function edit(directory, show) {
  const path = `/api/directory/${directory.kind}`;
  const body = ({ groups, identities, ...rest }) => ({ keys: { ...directory.keys, ...rest, groups: groupsOf(groups), ...(identities !== undefined && { identities: listOf(identities) }) } });
  async function save(values) {
    await api.put(path, body(values));
    await api.post("/api/directory/sync", {});
    box.close();
    await show();
  }
  const box = dialog(TITLES[directory.kind], testedForm({ fields: fieldsOf(directory), test: (values) => api.post(`${path}/test`, body(values)), save }));
}

function directoryCard(directory, show) {
  const { kind, keys, channels, state } = directory, title = TITLES[kind];
  if (!keys) {
    const possible = kind === "ldap" || channels.length > 0;
    return card({ title, about: !possible && t("Add its channel under Settings first.", "请先在“设置”中添加对应渠道。"), actions: possible && button(t("Set up", "设置"), () => edit(directory, show)) });
  }
  const sync = (confirm) => api.post("/api/directory/sync", { confirm }).then(show);
  const confirm = () => ask({ title: t("Have they really left?", "这些人确实已离职？"), about: state.problem, submit: t("Shut them out", "停用他们"), danger: true, send: () => sync(kind) });
  const remove = () => ask({ title: t(`Remove ${title}?`, `移除${title}？`), about: t("Its people lose the groups that it gave them.", "由它同步的分组成员关系将被取消。"), submit: t("Remove", "移除"), danger: true, send: () => api.put(`/api/directory/${kind}`, { keys: null }).then(() => sync()) });
  return card(
    { title, actions: state.problem ? badge(t("Failed", "同步失败"), "bad") : state.synced_at && badge(t("In sync", "已同步"), "good") },
    state.problem && h("p.problem", state.problem),
    h("p.muted", state.synced_at ? [t(`People: ${state.people}. Last synced `, `共 ${state.people} 人。上次同步：`), time(state.synced_at)] : t("Not synced yet.", "尚未同步。")),
    h(".row", state.needs_confirming && button(t("Confirm", "确认"), confirm, { kind: "danger" }), button(t("Sync now", "立即同步"), () => sync()), button(t("Edit", "编辑"), () => edit(directory, show)), button(t("Remove", "移除"), remove, { kind: "quiet" })),
  );
}

function leavers(departed, show) {
  const readmit = (identity) => ask({ title: t(`Let ${identity} back in?`, `恢复 ${identity} 的访问？`), about: t("Their linked accounts too.", "关联账号一并恢复。"), submit: t("Let back in", "恢复访问"), send: () => api.post("/api/directory/readmit", { identity }).then(show) });
  const row = (identity) => h("li", h("a.people-name", { href: `#/people/person/${encodeURIComponent(identity)}` }, identity), button(t("Let back in", "恢复访问"), () => readmit(identity), { kind: "small" }));
  return departed.length > 0 && card({ title: t("People who have left", "已离职人员"), about: t("They get no answers, and cannot sign in.", "驿站不再回复他们，他们也无法登录。") }, h("ul.people-members", departed.map(row)));
}

export default async function render() {
  const node = h(".columns");
  async function show() {
    const { directories, departed } = await api.get("/api/directory");
    fill(node, directories.map((each) => directoryCard(each, show)), leavers(departed, show));
  }
  await show();
  return [heading(t("Directory", "通讯录同步"), t("Keeps groups true, joins a person's accounts, and shuts out those who leave.", "自动维护分组、关联同一个人的账号，并停用离职人员。")), node];
}
