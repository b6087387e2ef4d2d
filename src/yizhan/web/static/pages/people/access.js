// Why a person may read something, and what they would be told.

import { api, isRunning } from "../../lib/api.js";
import { fill, h, prose } from "../../lib/dom.js";
import { badge, card, facts, form } from "../../lib/ui.js";
import { t } from "../../lib/words.js";

function giverOf({ giver, identity }) {
  const [kind, name] = giver.split(" ");
  if (kind === "config") return t(`the config lists ${identity}`, `配置里列出了 ${identity}`);
  return kind === "directory" ? t(`the ${name} directory says so`, `来自 ${name} 通讯录`) : t(`single sign-on (${name}) said so`, `来自单点登录（${name}）`);
}

const because = (reasons) => [...new Set(reasons.map(giverOf))].join(t("; ", "；"));

function verdict({ audience }, { departed, reasons, identity, linked }) {
  const theirs = reasons.filter(({ group }) => audience.includes(`group:${group}`)), may = badge(t("May read", "可以阅读"), "good");
  if (departed) return badge(t("Has left", "已离职"), "bad");
  if (audience.includes("everyone")) return [may, t("It is for everyone.", "所有人可见。")];
  if (theirs.length) return [may, t(`In ${theirs[0].group}: ${because(theirs)}.`, `属于 ${theirs[0].group}：${because(theirs)}。`)];
  if ([identity, ...linked].some((each) => audience.includes(`person:${each}`))) return [may, t("It names them.", "指定了此人可见。")];
  const readers = audience.map((label) => label.slice(label.indexOf(":") + 1)).join(", ");
  return [badge(t("May not read", "无权阅读"), "bad"), readers ? t(`It is for ${readers}.`, `仅 ${readers} 可见。`) : t("It is for nobody.", "无人可见。")];
}

export function accessCard(person) {
  const found = h(".stack", { role: "status" });
  async function send({ q }) {
    const search = (reader) => api.get("/api/knowledge/search", { q, reader, language: t("en", "zh") });
    const [theirs, everything] = await Promise.all([search(person.identity), search("")]);
    const documents = new Map(everything.hits.map((hit) => [hit.document, hit]));
    fill(
      found,
      person.departed ? h("p.muted", t("They would get no reply.", "此人不会收到回复。")) : prose(theirs.html),
      facts([...documents].map(([name, hit]) => [name, h(".row", verdict(hit, person))])),
    );
  }
  const fields = [{ name: "q", label: t("Ask as this person", "以此人的身份提问"), required: true, hint: t("The reply with no chat model, and the nearest documents. Nothing is sent.", "显示不用对话模型时的回复和最相关的文档。不会发送任何消息。") }];
  const groups = [...Map.groupBy(person.reasons, ({ group }) => group)].map(([group, reasons]) => [group, because(reasons)]);
  return card(
    { title: t("What they may read", "可见范围") },
    groups.length ? facts(groups) : h("p.muted", person.departed ? t("Nothing: they have left.", "无：此人已离职。") : t("What is for everyone. They are in no group.", "仅公开内容。此人不属于任何分组。")),
    isRunning("knowledge") && [form({ fields, submit: t("Ask", "提问"), send }), found],
  );
}
