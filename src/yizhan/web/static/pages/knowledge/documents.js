import { api, Refused } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { pagedTable, table } from "../../lib/table.js";
import { ask, badge, button, card, dialog, empty, input, time } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";
import { audience, audienceFields, passage } from "./parts.js";
import { uploader } from "./upload.js";

async function showPassages({ source, title }) {
  const list = await pagedTable({
    load: (cursor) => api.get("/api/knowledge/passages", { source, cursor }),
    empty: empty(t("Nothing could be read from it", "没有解析出任何内容")),
    columns: [{ cell: passage }],
  });
  dialog(title, h(".knowledge-list", list)).classList.add("knowledge-wide");
}

function restrict(held, groups, done) {
  const { fields, chosen } = audienceFields(groups, held.audience);
  async function send(values) {
    if (!chosen(values).length) throw new Refused(t("Tick at least one.", "请至少勾选一项。"), 422);
    await api.put("/api/knowledge/documents/audience", { source: held.source, audience: chosen(values) }).then(done);
  }
  ask({
    title: t(`Who may read ${held.title}?`, `谁可以看 ${held.title}？`),
    about: t("If any group is ticked, only those groups may. Groups are made under People.", "勾选了分组后，只有这些分组可见。分组在“人员”页面管理。"),
    fields,
    submit: t("Save", "保存"),
    send,
  });
}

const remove = ({ source, title }, done) =>
  ask({
    title: t(`Remove ${title}?`, `移除 ${title}？`),
    about: t("It is no longer used in answers.", "之后的回答不会再用到它。"),
    submit: t("Remove", "移除"),
    danger: true,
    send: () => api.post("/api/knowledge/documents/remove", { source }).then(done),
  });

const addAddress = (groups, done) =>
  ask({
    title: t("Add a web page", "添加网页"),
    fields: [{ name: "url", type: "url", label: t("Address", "网址"), required: true, placeholder: "https://" }],
    submit: t("Add", "添加"),
    async send({ url }) {
      const { added, unchanged, failures } = await api.post("/api/knowledge/addresses", { url, audience: groups });
      await done();
      if (!added && !unchanged) throw new Refused(failures.map(({ problem }) => problem).join("\n"), 400);
    },
  });

const name = (held) =>
  h(
    ".knowledge-name",
    h("button.knowledge-link", { type: "button", title: held.source, onclick: () => showPassages(held) }, held.title),
    held.failures.map((each) => h("small.knowledge-failure", each.name === held.title ? each.problem : `${each.name}: ${each.problem}`)),
  );

function size({ finished, passages }) {
  if (!finished) return badge(t("Unfinished", "未完成"), "warn");
  return passages ? number(passages) : badge(t("Failed", "失败"), "bad");
}

const watching = (watched) =>
  card(
    { title: t("Watched folders", "监视的文件夹"), about: t("Changes in these are taken up by themselves.", "其中的改动会自动同步。") },
    table(
      [
        { label: t("Folder", "文件夹"), cell: ({ source }) => h("code.verbatim", source) },
        { label: t("State", "状态"), cell: ({ problem }) => (problem ? h("small.knowledge-failure", problem) : badge(t("Fine", "正常"), "good")) },
      ],
      watched,
    ),
  );

export async function documents({ groups, watched, follow }) {
  const restart = () => list.restart(), refresh = () => list.refresh();
  const search = input({ type: "search", placeholder: t("Find by name", "按名称查找"), "aria-label": t("Find by name", "按名称查找"), oninput: restart });
  const failed = input({ type: "checkbox", onchange: restart });
  const list = await pagedTable({
    load: (cursor) => api.get("/api/knowledge/documents", { cursor, name: search.value, failed: failed.checked }),
    empty: empty(t("No documents to show", "没有可显示的文档"), t("Add a handbook or an FAQ, and it can be asked about at once.", "添加一份手册或常见问题，马上就可以提问。"), null, "file"),
    columns: [
      { label: t("Document", "文档"), kind: "main", cell: name },
      { label: t("Readers", "可见范围"), cell: (held) => audience(held.audience) },
      { label: t("Passages", "段落数"), kind: "number", cell: size },
      { label: t("Updated", "更新时间"), cell: ({ updated }) => time(updated) },
      {
        kind: "actions",
        cell: (held) => [
          button(t("Change readers", "更改可见范围"), () => restrict(held, groups, refresh), { kind: "quiet", icon: "edit", iconOnly: true }),
          button(t("Remove", "移除"), () => remove(held, refresh), { kind: "quiet", icon: "remove", iconOnly: true }),
        ],
      },
    ],
  });
  follow("entries", refresh, 2000);
  const options = { "": t("For everyone, or as before", "所有人可见，或沿用原设置"), ...Object.fromEntries(groups.map((name) => [name, t(`Only for ${name}`, `仅 ${name} 可见`)])) };
  const readers = input({ options, value: "", "aria-label": t("Readers of new documents", "新文档的可见范围") });
  const chosen = () => (readers.value ? [readers.value] : []);
  const extras = [button(t("Add a web page", "添加网页"), () => addAddress(chosen(), refresh)), groups.length > 0 && readers];
  return [
    uploader({ audience: chosen, done: refresh, extras }),
    card({}, h(".row", search, h("label.row", failed, t("Only failures", "只看失败的"))), list),
    watched.length > 0 && watching(watched),
  ];
}
