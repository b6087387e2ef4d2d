import { api, Refused, session } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { pagedTable } from "../lib/table.js";
import { ask, badge, button, card, empty, facts, heading, input, tabs, time, toast } from "../lib/ui.js";
import { ROLES, say, t } from "../lib/words.js";
import { accessCard } from "./people/access.js";
import { groups } from "./people/groups.js";

const pageOf = (identity) => `#/people/person/${encodeURIComponent(identity)}`;
const standing = ({ owner, groups, departed }) => h("span.people-badges", departed && badge(t("Has left", "已离职"), "bad"), owner && badge(ROLES.owner, "accent"), groups.map((name) => badge(name)), !departed && !owner && !groups.length && "–");

async function everyone() {
  const label = t("Find by name or identity", "按姓名或身份查找"), direct = h("span");
  function oninput() {
    const typed = search.value.trim();
    fill(direct, /.:./.test(typed) && h("a", { href: pageOf(typed) }, t(`Open ${typed}`, `打开 ${typed}`)));
    list.restart();
  }
  const search = input({ type: "search", size: 26, placeholder: label, "aria-label": label, oninput });
  const list = await pagedTable({
    load: (cursor) => api.get("/api/people", { cursor, name: search.value.trim() }),
    empty: empty(t("Nobody to show", "没有可显示的人"), t("People appear once they write directly. For anyone else, type their identity, such as tg:42.", "私聊过的人会出现在这里。其他人可以输入身份查找，例如 tg:42。")),
    columns: [
      { label: t("Name", "姓名"), cell: ({ identity, name }) => h("a.people-name", { href: pageOf(identity) }, name) },
      { label: t("Identity", "身份"), cell: ({ identity, linked }) => h("span.people-badges", h("code", identity), linked.length > 0 && badge(t(`+${linked.length} linked`, `+${linked.length} 个关联`))) },
      { label: t("Groups", "分组"), cell: standing },
      { label: t("Last wrote", "最近发言"), cell: ({ last_at: at }) => at && time(at) },
    ],
  });
  return card({}, h(".row", search, direct), list);
}

async function download(identity) {
  const held = await api.post("/api/people/export", { identity });
  const href = URL.createObjectURL(new Blob([JSON.stringify(held, null, 1)], { type: "application/json" }));
  h("a", { href, download: "yizhan-export.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function erase({ identity, linked }) {
  const accounts = [identity, ...linked].join(", ");
  ask({
    title: t("Erase this person's data?", "删除此人的全部数据？"),
    about: t(`The messages of ${accounts}, and everything else kept for them, go for good.`, `${accounts} 的消息和为其保存的其他全部数据将被永久删除。`),
    fields: [{ name: "typed", label: t(`Type ${identity} to confirm`, `输入 ${identity} 以确认`), required: true, autocomplete: "off", autocapitalize: "none" }],
    submit: t("Erase", "删除"),
    danger: true,
    async send({ typed }) {
      if (typed.trim() !== identity) throw new Refused(t("That is not their identity.", "输入的身份不一致。"), 422);
      await api.post("/api/people/erase", { identity });
      toast(t("Erased", "已删除"));
      location.hash = "#/people";
    },
  });
}

const unlink = (identity, done) =>
  ask({
    title: t(`Unlink ${identity}?`, `解除 ${identity} 的关联？`),
    about: t("It becomes a separate person, and keeps what it said and stored.", "该账号将成为独立的人，保留它自己的消息和数据。"),
    submit: t("Unlink", "解除关联"),
    send: () => api.post("/api/people/unlink", { identity }).then(done),
  });

async function person(identity) {
  const node = h(".people-person");
  async function show() {
    const found = await api.get("/api/people/person", { person: identity });
    const linked = (other) => h(".row", h("a", { href: pageOf(other) }, other), button(t("Unlink", "解除关联"), () => unlink(other, show), { kind: "small" }));
    const theirs = ({ name, title }) => h("a.button", { href: `#/${name}/${encodeURIComponent(identity)}` }, say(title));
    const about = [
      [t("Groups", "分组"), standing(found)],
      [t("Time zone", "时区"), found.timezone],
      [t("Last wrote", "最近私聊"), found.last_at ? time(found.last_at) : "–"],
      [t("Linked accounts", "关联账号"), found.linked.length ? h(".stack", found.linked.map(linked)) : h("span.muted", t("None. They can send /link.", "没有。本人可发送 /link 关联。"))],
    ];
    fill(
      node,
      heading(found.name, identity, h("a.button.quiet", { href: "#/people" }, t("All people", "全部人员"))),
      card({}, facts(about), h(".row", session.pages.filter((page) => page.by_person).map(theirs))),
      accessCard(found),
      card(
        { title: t("Their data", "个人数据"), about: t("Everything held on them in this space, linked accounts included.", "本空间中关于此人的全部数据，包括关联账号。") },
        h(".row", button(t("Export", "导出"), () => download(identity)), button(t("Erase", "删除"), () => erase(found), { kind: "danger" })),
      ),
    );
  }
  await show();
  return node;
}

export default async function render({ path }) {
  if (path[0] === "person" && path[1]) return person(path[1]);
  return [
    heading(t("People", "人员"), t("Who talks to Yizhan, and the groups that decide what they may read.", "谁在使用驿站，以及决定可见范围的分组。")),
    tabs([
      { href: "#/people", label: t("People", "人员") },
      { href: "#/people/groups", label: t("Groups and owners", "分组与所有者") },
    ]),
    await (path[0] === "groups" ? groups(pageOf) : everyone()),
  ];
}
