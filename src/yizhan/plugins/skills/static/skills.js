import { api } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { pagedTable } from "../../lib/table.js";
import { ask, badge, button, card, dialog, empty, facts, heading, input, toast } from "../../lib/ui.js";
import { t } from "../../lib/words.js";

/** A checkbox that saves itself, and goes back if that is refused. */
function toggle(name, enabled, path, done) {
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
  return input({ type: "checkbox", role: "switch", value: enabled, "aria-label": name, onchange });
}

function show({ name, description, keywords, intents, scripts, instructions }) {
  const lists = [[t("Keywords", "关键词"), keywords], [t("Intents", "意图"), intents], [t("Scripts", "脚本"), scripts]];
  const given = lists.filter(([, words]) => words.length).map(([label, words]) => [label, words.join(", ")]);
  dialog(name, h("p.muted", description), facts(given), h("pre.verbatim", instructions));
}

const install = (done) =>
  ask({
    title: t("Install skills", "安装技能"),
    about: t("A skill steers everyone's answers and may bring scripts, so install only what you trust.", "技能会影响所有人的回答，还可能带有脚本，请只安装可信的技能。"),
    fields: [{ name: "zip", type: "file", accept: ".zip", label: t("A zip that holds SKILL.md", "含有 SKILL.md 的 zip 文件"), required: true }],
    submit: t("Install", "安装"),
    async send({ zip }) {
      const body = new FormData();
      body.append("file", zip[0]);
      const names = (await api.post("/api/skills", body)).join(", ");
      toast(t(`Installed: ${names}`, `已安装：${names}`));
      await done();
    },
  });

function actions(skill, done) {
  const send = () => api.delete(`/api/skills/${skill.id}`).then(done);
  const remove = () => ask({ title: t("Delete this skill?", "删除这个技能？"), about: skill.name, submit: t("Delete", "删除"), danger: true, send });
  return [
    !skill.problem && button(t("Read", "查看"), () => show(skill), { kind: "small" }),
    button(t("Delete", "删除"), remove, { kind: "quiet", icon: "remove", iconOnly: true }),
  ];
}

function reach({ problem, published }) {
  if (problem) return badge(t("Left out", "无法使用"), "bad");
  return published ? badge(t("Everyone", "所有人"), "good") : badge(t("Its author", "仅作者"));
}

export default async function render({ follow }) {
  const list = await pagedTable({
    load: (cursor) => api.get("/api/skills", { cursor }),
    empty: empty(t("No skills yet", "还没有技能"), t("Install a zip, or write one in chat with /skill.", "可以安装 zip，或在聊天里用 /skill 编写。")),
    columns: [
      { label: t("Skill", "技能"), kind: "main", cell: (skill) => h(".described", h("strong", skill.name), h("span.muted", skill.problem || skill.description)) },
      { label: t("From", "来源"), cell: ({ author }) => h("span", author || t("Installed", "已安装")) },
      { label: t("For", "可用范围"), cell: reach },
      { label: t("On", "启用"), cell: (skill) => toggle(skill.name, skill.enabled, `/api/skills/${skill.id}`, () => list.refresh()) },
      { kind: "actions", cell: (skill) => actions(skill, () => list.refresh()) },
    ],
  });
  follow("entries", list.refresh, 2000);
  return [
    heading(
      t("Skills", "技能"),
      t("Instructions that the model is given when a message calls for them.", "在消息需要时才交给模型的做法说明。"),
      button(t("Read the folder again", "重新扫描目录"), () => api.post("/api/skills/scan").then(list.refresh)),
      button(t("Install skills", "安装技能"), () => install(list.refresh), { kind: "primary", icon: "add" }),
    ),
    card({}, list),
  ];
}
