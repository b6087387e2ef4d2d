import { api, Refused } from "/static/lib/api.js";
import { fill, h } from "/static/lib/dom.js";
import { listOf, SECRET, testedForm } from "/static/lib/setup-form.js";
import { ask, badge, button, card, dialog, facts, heading } from "/static/lib/ui.js";
import { date, t } from "/static/lib/words.js";

const LEVEL = {
  target_minutes: { label: t("Answer within, in working minutes", "答复时限（工作分钟）"), type: "number", min: 1, placeholder: "240" },
  escalate_to: { label: t("When it is late, tell the group", "超时后通知的分组"), placeholder: t("the owners", "管理员") },
  hours: { label: t("Working hours", "工作时间"), placeholder: t("Mon-Fri 09:00-18:00", "周一至周五 09:00-18:00") },
  timezone: { label: t("Time zone", "时区"), placeholder: "Asia/Shanghai" },
  holidays: { label: t("Public holidays of", "法定节假日（国家或地区代码）"), placeholder: "CN" },
};
const QUESTION = { name: "question", label: t("A question to test with", "用来测试的问题"), hint: t("Test shows where it would go. Nobody is told.", "“测试”会显示它的去向，不会通知任何人。") };

const levelFields = (keys, inherited = {}) =>
  Object.entries(LEVEL).map(([name, field]) => ({ ...field, name, value: keys[name], placeholder: inherited[name] ?? field.placeholder }));
const levelFacts = (keys) => Object.entries(LEVEL).filter(([name]) => keys[name]).map(([name, { label }]) => [label, String(keys[name])]);

/** An empty field is left out, so that it is inherited. A null from the config, which switches that off, stays. */
const withValues = (keys, values) => Object.fromEntries(Object.entries({ ...keys, ...values }).flatMap(([name, value]) => (value ? [[name, value]] : keys[name] === null ? [[name, null]] : [])));

function editKeys(title, fields, keysOf, show) {
  async function test({ question, ...values }) {
    const { team, back, due } = await api.post("/api/helpdesk/test", { keys: keysOf(values), question });
    const said = [t(`It goes to ${team}.`, `会转给 ${team}。`), back && t(`They are away until ${date(back)}.`, `${date(back)} 开始处理。`), due && t(`It is due by ${date(due)}.`, `应在 ${date(due)} 前答复。`)];
    return { found: said.filter(Boolean).join(" ") };
  }
  async function save({ question, ...values }) {
    await api.put("/api/helpdesk", { keys: keysOf(values) });
    box.close();
    await show();
  }
  const box = dialog(title, testedForm({ fields: [...fields, QUESTION], test, save }));
}

const GROUP_HINT = t("One of the groups under People. A new name makes a group.", "“人员”页面中的分组。填写新名称会新建分组。");
const size = (count) => (count ? badge(t(`Accounts: ${count}`, `${count} 个账号`)) : badge(t("Nobody is in it", "还没有成员"), "warn"));

function defaultsCard({ keys, members }, show) {
  const title = t("Default team", "默认团队");
  const fields = [{ name: "to", label: t("Group", "分组"), value: keys.to, required: true, hint: GROUP_HINT }, ...levelFields(keys)];
  const edit = () => editKeys(title, fields, (values) => withValues(keys, values), show);
  return card(
    { title, about: t("It takes what fits no other team for sure. Its times hold for teams that set none.", "不能确定归属的问题都转给它。其他团队未设置的时限和工作时间也以它为准。"), actions: keys.to && size(members[keys.to]) },
    keys.to && facts([[t("Group", "分组"), keys.to], ...levelFacts(keys)]),
    h(".row", button(keys.to ? t("Edit", "编辑") : t("Set up", "设置"), edit, { kind: keys.to ? undefined : "primary" })),
  );
}

function editTeam(keys, name, show) {
  const team = keys.teams?.[name] ?? {};
  const hint = t("One a line, a few words each. Give the default team topics too, to keep sensitive questions with it.", "每行一个，几个词即可。也可以给默认团队设置主题，把敏感问题留在那里。");
  const fields = [
    { name: "group", label: t("Group", "分组"), value: name, required: true, readonly: Boolean(name), hint: GROUP_HINT },
    { name: "topics", label: t("Topics", "主题"), type: "textarea", value: team.topics?.join("\n"), placeholder: t("laptops\npasswords\nVPN", "电脑\n密码\nVPN"), hint },
    ...levelFields(team, keys),
  ];
  function keysOf({ group, topics, ...level }) {
    if (!name && Object.hasOwn(keys.teams ?? {}, group.trim())) throw new Refused(t("That team is already listed. Edit it instead.", "这个团队已经存在，请直接编辑。"), 422);
    return { ...keys, teams: { ...keys.teams, [group.trim()]: { ...withValues(team, level), topics: listOf(topics) } } };
  }
  editKeys(name ?? t("New team", "新团队"), fields, keysOf, show);
}

function teamCard({ keys, members }, name, show) {
  const { [name]: team, ...teams } = keys.teams;
  const remove = () => ask({ title: t(`Remove ${name}?`, `移除 ${name}？`), about: t("It gets no new questions. The group stays, and keeps those it has.", "它不再接收新问题。分组和已有的问题会保留。"), submit: t("Remove", "移除"), danger: true, send: () => api.put("/api/helpdesk", { keys: { ...keys, teams } }).then(show) });
  return card(
    { title: name, actions: size(members[name]) },
    facts([[t("Topics", "主题"), team.topics?.join(", ") || t("Only what staff pass to it", "只接收同事转来的问题")], ...levelFacts(team)]),
    h(".row", button(t("Edit", "编辑"), () => editTeam(keys, name, show)), button(t("Remove", "移除"), remove, { kind: "quiet" })),
  );
}

function webhookCard({ keys, webhook }, show) {
  const title = t("Ticket system", "工单系统"), path = "/api/helpdesk/webhook";
  const body = ({ teams, ...rest }) => ({ keys: { ...rest, teams: listOf(teams) } });
  function edit() {
    const fields = [
      { name: "url", label: t("Address", "地址"), value: webhook?.url, required: true, placeholder: "https://tickets.example.com/yizhan" },
      { name: "secret", label: t("Signing secret", "签名密钥"), required: !webhook, minlength: 16, hint: webhook ? t("Leave it empty to keep the saved one.", "留空则沿用已保存的密钥。") : t("16 characters or more.", "至少 16 个字符。"), ...SECRET },
      { name: "teams", label: t("Teams", "团队"), value: webhook?.teams.join(", "), required: true, placeholder: keys.to, hint: t("Only these teams' questions are sent to it.", "只有这些团队的问题会发给它。") },
    ];
    async function save(values) {
      await api.put(path, body(values));
      box.close();
      await show();
    }
    const box = dialog(title, testedForm({ fields, test: (values) => api.post(`${path}/test`, body(values)), save }));
  }
  const remove = () => ask({ title: t("Stop sending to it?", "停止发送？"), submit: t("Remove", "移除"), danger: true, send: () => api.put(path, { keys: null }).then(show) });
  return card(
    { title, about: t("It is sent signed events. To answer or close, it uses the token of a staff account in the team.", "它会收到带签名的事件，并可用团队中某个员工账号的令牌回答或关闭问题。") },
    webhook && facts([[t("Address", "地址"), webhook.url], [t("Teams", "团队"), webhook.teams.join(", ")]]),
    h(".row", button(webhook ? t("Edit", "编辑") : t("Set up", "设置"), edit), webhook && button(t("Remove", "移除"), remove, { kind: "quiet" })),
  );
}

export default async function render() {
  const node = h(".columns"), adding = h("span");
  async function show() {
    const setup = await api.get("/api/helpdesk"), { keys } = setup;
    fill(adding, keys.to && button(t("Add a team", "添加团队"), () => editTeam(keys, undefined, show), { kind: "primary", icon: "add" }));
    fill(node, defaultsCard(setup, show), Object.keys(keys.teams ?? {}).map((name) => teamCard(setup, name, show)), keys.to && webhookCard(setup, show));
  }
  await show();
  return [heading(t("Helpdesk", "服务台"), t("Who takes the questions that Yizhan cannot answer, and how soon.", "驿站答不了的问题由谁处理、多久答复。"), adding), node];
}
