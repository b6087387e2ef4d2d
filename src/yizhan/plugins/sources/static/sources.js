import { api, Refused } from "/static/lib/api.js";
import { audienceFields } from "/static/lib/audience.js";
import { fill, h } from "/static/lib/dom.js";
import { groupsField, groupsOf, SECRET, testedForm } from "/static/lib/setup-form.js";
import { ask, badge, button, card, dialog, empty, heading, time } from "/static/lib/ui.js";
import { language, t } from "/static/lib/words.js";

const LABELS = {
  url: t("Address", "地址"),
  user: t("User", "用户"),
  secret: t("Password or token", "密码或令牌"),
  branch: t("Branch", "分支"),
  folder: t("Folder", "目录"),
  link: t("Citations link to", "引用链接的前缀"),
  max_pages: t("Most pages", "页面数上限"),
  endpoint: t("Endpoint", "服务地址（Endpoint）"),
  region: t("Region", "区域"),
  host_key: t("The server's fingerprint", "服务器指纹"),
  key_file: t("Private key's file", "私钥文件"),
  channel: t("Channel", "渠道"),
  wiki: t("Wiki's id", "知识库 ID"),
};

function keyField({ name, required, example }, type, keys, channels) {
  const label = LABELS[name] ?? name;
  if (name === "secret") return { name, label, required: required && !keys, placeholder: example, hint: keys && t("Leave it empty to keep the saved one.", "留空则沿用已保存的值。"), ...SECRET };
  const ours = name === "channel" ? Object.keys(channels).filter((id) => channels[id] === type.name) : [];
  return { name, label, required, placeholder: example, value: keys?.[name], ...(ours.length && { options: Object.fromEntries(ours.map((id) => [id, id])) }) };
}

function edit(type, source, { groups, channels, sources }, show) {
  const keys = source?.keys;
  const labels = keys?.audience.map((name) => (name === "everyone" ? name : `group:${name}`));
  const audience = audienceFields(groups, labels);
  const hint = t("For restricted pages. One a line: our group, a colon, and theirs.", "用于有权限限制的页面。每行一条：驿站的分组、冒号、对方的分组。");
  const fields = [
    !source && { name: "name", label: t("Name", "名称"), required: true, pattern: "[A-Za-z0-9][A-Za-z0-9_\\-]{0,39}", placeholder: "handbook", hint: t("Letters, digits and dashes.", "可用英文字母、数字和连字符。") },
    ...type.keys.map((key) => keyField(key, type, keys, channels)),
    ...audience.fields.map((box) => ({ ...box, label: t(`Readers: ${box.label}`, `可见范围：${box.label}`) })),
    type.has_permissions && groupsField(keys?.groups, hint, "hr: hr-team"),
  ].filter(Boolean);
  function send(method, ending, values) {
    if (!source && sources.some(({ name }) => name === values.name)) throw new Refused(t("Another source has that name.", "已有同名的来源。"), 409);
    const own = Object.fromEntries(type.keys.map(({ name }) => [name, values[name].trim() || undefined]));
    const mapped = type.has_permissions && { groups: groupsOf(values.groups) };
    return method(`/api/sources/${source?.name ?? values.name}${ending}`, { keys: { type: type.name, ...keys, ...own, audience: audience.required(values), ...mapped } });
  }
  async function save(values) {
    await send(api.put, "", values);
    box.close();
    await show();
  }
  const box = dialog(type.title, testedForm({ fields, test: (values) => send(api.post, "/test", values), save }));
}

function choose(listed, show) {
  const pick = (type) =>
    button(type.title, () => {
      box.close();
      edit(type, null, listed, show);
    });
  const box = dialog(t("Add a source", "添加来源"), h(".row", listed.types.map(pick)));
}

function leftOut({ left_out, counts }) {
  const title = ({ title, url }) => (/^https?:\/\//.test(url) ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, title) : h("strong", title));
  const row = (each) => h("div", h("p", title(each), " ", badge(each.withheld ? t("Withheld", "未收录") : t("Not read", "读取失败"), each.withheld ? "warn" : "bad")), h("p.muted", each.why));
  const more = counts.withheld + counts.failed > left_out.length && h("p.muted", t("`yizhan sources list` shows the rest.", "其余的请用 `yizhan sources list` 查看。"));
  dialog(t("Left out", "未收录的文档"), left_out.map(row), more);
}

function stateBadge({ syncing, problem, synced_at }) {
  if (syncing) return badge(t("Syncing", "同步中"), "accent");
  return problem ? badge(t("Failed", "同步失败"), "bad") : synced_at && badge(t("In sync", "已同步"), "good");
}

function sourceCard(source, listed, show) {
  const { name, keys, counts, synced_at, problem } = source, path = `/api/sources/${name}`;
  const type = listed.types.find((each) => each.name === keys?.type), missing = counts.withheld + counts.failed;
  const remove = () => ask({ title: t(`Remove ${name}?`, `移除 ${name}？`), about: t("Its documents leave the knowledge base. The originals are not touched.", "它的文档会从知识库中移除，原文不受影响。"), submit: t("Remove", "移除"), danger: true, send: () => api.delete(path).then(show) });
  return card(
    { title: name, about: keys ? [type?.title ?? keys.type, keys.url ?? keys.wiki].filter(Boolean).join(" · ") : t("Set up in config.yaml.", "在 config.yaml 中配置。"), actions: stateBadge(source) },
    problem && h("p.problem", problem),
    h("p.muted", t(`Documents: ${counts.documents}. `, `文档 ${counts.documents} 篇。`), synced_at ? [t("Last synced ", "上次同步："), time(synced_at)] : t("Not synced yet.", "尚未完成同步。")),
    h(
      ".row",
      missing > 0 && button(t(`Left out: ${missing}`, `未收录 ${missing} 篇`), () => leftOut(source)),
      keys && button(t("Sync now", "立即同步"), () => api.post(`${path}/sync`)),
      type && button(t("Edit", "编辑"), () => edit(type, source, listed, show)),
      keys && button(t("Remove", "移除"), remove, { kind: "quiet" }),
    ),
  );
}

export default async function render({ follow }) {
  const node = h(".columns");
  let listed;
  async function show() {
    listed = await api.get("/api/sources", { language });
    fill(node, listed.sources.length ? listed.sources.map((each) => sourceCard(each, listed, show)) : empty(t("No sources yet", "还没有来源"), t("Add a website, a git repository, a shared drive or a wiki.", "可添加网站、Git 仓库、共享盘或知识库。")));
  }
  follow("sources", show);
  await show();
  const add = button(t("Add a source", "添加来源"), () => choose(listed, show), { kind: "primary" });
  return [heading(t("Sources", "文档来源"), t("Documents that stay current, with their own permissions.", "自动同步的文档，并沿用原有的权限。"), add), node];
}
