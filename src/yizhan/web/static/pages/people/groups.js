import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { ask, badge, button, card, empty } from "../../lib/ui.js";
import { t } from "../../lib/words.js";

const IDENTITY = {
  name: "identity",
  label: t("Identity", "身份"),
  required: true,
  autocapitalize: "none",
  hint: t("Such as tg:42, or web:ada for an account of this console.", "例如 tg:42；控制台账号写作 web:ada。"),
};

export async function groups(pageOf) {
  const node = h(".columns");
  const change = (how, group, identity) => api.post(`/api/people/groups/${how}`, { group, identity: identity.trim() }).then(show);
  const confirm = (title, about, send) => ask({ title, about, send, submit: t("Remove", "移除"), danger: true });
  const remover = (label, act) => button(label, act, { kind: "quiet", icon: "remove", iconOnly: true });

  /** `group` is null for the owners. */
  function list(group, members, unmatched, about, synced = []) {
    const title = group ?? t("Owners", "所有者");
    const add = () => ask({ title: t(`Add to ${title}`, `添加到“${title}”`), fields: [IDENTITY], submit: t("Add", "添加"), send: ({ identity }) => change("join", group, identity) });
    const leave = (identity) => confirm(t(`Remove ${identity} from ${title}?`, `将 ${identity} 移出“${title}”？`), null, () => change("leave", group, identity));
    const remove = () =>
      confirm(
        t(`Remove the group ${group}?`, `移除分组 ${group}？`),
        t("Documents kept to it stay closed until you give them other readers.", "仅对该分组可见的文档将无人可见，直到重新设置可见范围。"),
        () => api.delete(`/api/people/groups/${encodeURIComponent(group)}`).then(show),
      );
    const member = (identity) => h("li", h("a.people-name", { href: pageOf(identity) }, identity), unmatched.includes(identity) && badge(t("Matches nobody", "未匹配到任何人"), "warn"), remover(t(`Remove ${identity}`, `移除 ${identity}`), () => leave(identity)));
    const syncedMember = (identity) => h("li", h("a.people-name", { href: pageOf(identity) }, identity), badge(t("Synced", "同步")));
    const actions = [button(t("Add", "添加"), add, { kind: "small", icon: "add" }), group !== null && remover(t(`Remove the group ${group}`, `移除分组 ${group}`), remove)];
    return card({ title, actions }, about && h("p.muted", about), members.length + synced.length ? h("ul.people-members", members.map(member), synced.map(syncedMember)) : h("p.muted", t("Nobody yet.", "还没有人。")));
  }

  const make = () =>
    ask({
      title: t("New group", "新建分组"),
      fields: [{ name: "group", label: t("Name", "名称"), required: true, placeholder: "hr" }, { ...IDENTITY, label: t("First member", "第一位成员") }],
      submit: t("Add", "添加"),
      send: ({ group, identity }) => change("join", group.trim(), identity),
    });

  async function show() {
    const found = await api.get("/api/people/groups");
    const hint = t("Keep documents to it, or hand it questions.", "可以限定文档的可见范围，或接收转人工的问题。");
    fill(
      node,
      list(null, found.owners, found.unmatched, t("They run Yizhan from chat. The console's owners are under Accounts.", "他们可以在聊天中管理驿站。控制台的所有者见“账号”。")),
      Object.entries(found.groups).map(([name, members]) => list(name, members, found.unmatched, null, found.synced[name])),
      card({}, empty(t("A group for each team", "为每个团队建一个分组"), hint, button(t("New group", "新建分组"), make, { kind: "primary" }), "add")),
    );
  }
  await show();
  return node;
}
