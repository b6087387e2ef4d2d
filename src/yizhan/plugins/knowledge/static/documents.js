import { api, Refused } from "../../lib/api.js";
import { audienceFields } from "../../lib/audience.js";
import { fill, h } from "../../lib/dom.js";
import { pagedTable, table } from "../../lib/table.js";
import { ask, badge, button, card, dialog, empty, input, time, toast } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";
import { audience, leftOut, omission, passage, READERS_HINT, shortName } from "./parts.js";
import { readingState, remarks, showInUpload, uploader } from "./upload.js";

function omissions({ title, left_out: files }) {
  const line = (file) => (each) =>
    h("li", file.name !== title && `${file.name} · `, omission(each), each.places.length > 0 && h("span.muted.verbatim", ` (${each.places.join("; ")})`));
  return files.length > 0 && card({ title: t("Left out", "未收录的内容") }, h("ul.knowledge-omissions", files.flatMap((file) => file.omissions.map(line(file)))));
}

async function showPassages(held) {
  const { source, title } = held;
  const list = await pagedTable({
    load: (cursor) => api.get("/api/knowledge/passages", { source, cursor }),
    empty: empty(t("Nothing could be read from it", "没有解析出任何内容")),
    columns: [{ cell: passage }],
  });
  dialog(title, h(".stack", omissions(held), h(".knowledge-list", list))).classList.add("knowledge-wide");
}

function restrict(held, groups, done) {
  const { fields, required } = audienceFields(groups, held.audience);
  ask({
    title: t(`Who may read ${held.title}?`, `谁可以看 ${held.title}？`),
    about: READERS_HINT,
    fields,
    submit: t("Save", "保存"),
    send: (values) => api.put("/api/knowledge/documents/audience", { source: held.source, audience: required(values) }).then(done),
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

function addAddress(groups, done) {
  const { fields, required } = groups.length ? audienceFields(groups) : { fields: [], required: () => [] };
  ask({
    title: t("Add a web page", "添加网页"),
    about: groups.length > 0 && t("Tick who may read it.", "请勾选谁可以看。"),
    fields: [{ name: "url", type: "url", label: t("Address", "网址"), required: true, placeholder: "https://" }, ...fields],
    submit: t("Add", "添加"),
    async send(values) {
      const report = await api.post("/api/knowledge/addresses", { url: values.url, audience: required(values) });
      await done();
      if (!report.added && !report.unchanged) throw new Refused(report.failures.map(({ problem }) => problem).join("\n"), 400);
      if (remarks(report)) toast(remarks(report), "bad");
    },
  });
}

const name = (held) =>
  h(
    ".knowledge-name",
    h("button.knowledge-link", { type: "button", title: held.source, onclick: () => showPassages(held) }, held.title),
    held.repeats && badge(t("Quarantined", "待确认"), "warn"),
    held.failures.map((each) => h("small.knowledge-failure", each.name === held.title ? each.problem : `${each.name}: ${each.problem}`)),
    held.left_out.length > 0 && h("small.muted", leftOut(held.left_out)),
    held.outdated && h("small.muted", t("An earlier version read it, and may have misread it. Add it again.", "由旧版本解析，可能有误。请重新添加。")),
  );

/** Long files that are being read now, from here, a terminal or a watched folder. */
async function readings(follow) {
  const node = h("ul.knowledge-uploads");
  const row = (reading) => h("li", h(".row", h("strong", reading.title), readingState(reading)));
  const refresh = async () => fill(node, (await api.get("/api/knowledge/readings")).filter((each) => !showInUpload(each)).map(row));
  follow("readings", refresh, 500);
  await refresh();
  return node;
}

function size({ finished, passages }) {
  if (!finished) return badge(t("Unfinished", "未完成"), "warn");
  return passages ? number(passages) : badge(t("Failed", "失败"), "bad");
}

const release = ({ source, original }, done) =>
  ask({
    title: t(`Release ${shortName(source)}?`, `放行 ${shortName(source)}？`),
    about: t(`All the readers that it was meant for will see what it repeats of ${shortName(original)}.`, `它原定的所有读者都将看到其中与 ${shortName(original)} 重复的内容。`),
    submit: t("Release", "放行"),
    danger: true,
    send: () => api.post("/api/knowledge/documents/release", { source }).then(done),
  });

/** Hidden while nothing waits. */
async function quarantine(done) {
  const node = card({
    title: t("Copies of restricted text", "受限内容的副本"),
    about: t("Until you release one, it is shown to nobody who may not read its original.", "放行之前，无权查看原文档的人看不到它。"),
  });
  async function load(cursor) {
    const page = await api.get("/api/knowledge/quarantined", { cursor });
    node.hidden = !cursor && !page.items.length;
    return page;
  }
  const list = await pagedTable({
    load,
    columns: [
      { label: t("Document", "文档"), kind: "main", cell: ({ source }) => h("span.verbatim", shortName(source)) },
      { label: t("Repeats", "重复了"), cell: ({ original }) => h("span.verbatim", shortName(original)) },
      { kind: "actions", cell: (copy) => button(t("Release", "放行"), () => release(copy, done), { kind: "small" }) },
    ],
  });
  node.append(list);
  return Object.assign(node, { refresh: list.refresh });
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
  const restart = () => list.restart(), refresh = () => Promise.all([list.refresh(), copies.refresh()]);
  const copies = await quarantine(refresh);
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
  const extras = button(t("Add a web page", "添加网页"), () => addAddress(groups, refresh));
  return [
    uploader({ done: refresh, extras }),
    await readings(follow),
    copies,
    card({}, h(".row", search, h("label.row", failed, t("Only failures", "只看失败的"))), list),
    watched.length > 0 && watching(watched),
  ];
}
