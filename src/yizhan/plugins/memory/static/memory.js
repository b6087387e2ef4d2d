import { api } from "../../lib/api.js";
import { h, svg } from "../../lib/dom.js";
import { pagedTable } from "../../lib/table.js";
import { ask, badge, button, card, empty, heading } from "../../lib/ui.js";
import { date, language, t } from "../../lib/words.js";
import { keepFresh, live, whose } from "../../pages/people/whose.js";

const LONGEST_LABEL = 20;
const DAY = { dateStyle: "medium" };

function label(kind, x, y, text) {
  const letters = [...text];
  return svg(`text.${kind}`, { x, y }, letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : text, svg("title", text));
}

function graph({ nodes: placed, edges }) {
  // The server's rings are round, and a page is wider than it is tall.
  const nodes = placed.map((node) => ({ ...node, y: node.y * 0.62 }));
  const xs = nodes.map(({ x }) => x), ys = nodes.map(({ y }) => y);
  const [left, top] = [Math.min(...xs) - 90, Math.min(...ys) - 40];
  const [width, height] = [Math.max(...xs) + 90 - left, Math.max(...ys) + 24 - top];
  const ends = edges.map((edge) => [nodes[edge.start], nodes[edge.end], edge]);
  const drawing = svg(
    "svg",
    { viewBox: `${left} ${top} ${width} ${height}`, role: "img", "aria-label": t("Memory graph", "记忆图谱"), style: { maxWidth: `${width}px`, minWidth: `${0.7 * width}px` } },
    ends.map(([a, b, { inferred }]) => svg("line", { class: inferred && "inferred", x1: a.x, y1: a.y, x2: b.x, y2: b.y })),
    nodes.map(({ x, y }, at) => svg("circle", { class: at === 0 && "self", cx: x, cy: y, r: at ? 6 : 11 })),
    ends.map(([a, b, { relation }]) => label("relation", a.x + 0.58 * (b.x - a.x), a.y + 0.58 * (b.y - a.y) + 4, relation)),
    nodes.map(({ x, y, name }, at) => label("name", x, y > 1 ? y + 22 : y - (at ? 13 : 18), name)),
  );
  const frame = h(".memory-graph", { tabindex: 0 }, drawing);
  new ResizeObserver(() => (frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2)).observe(frame);
  return frame;
}

const editProfile = (person, lines, done) =>
  ask({
    title: t("Edit the profile", "编辑个人档案"),
    fields: [{ name: "markdown", type: "textarea", rows: 10, label: t("One fact a line", "每行一条"), value: lines.join("\n") }],
    submit: t("Save", "保存"),
    send: ({ markdown }) => api.put("/api/me/memory/profile", { person, markdown, language }).then(done),
  });

function summary(person, found, done) {
  const edit = button(t("Edit", "编辑"), () => editProfile(person, found.profile, done), { kind: "small", icon: "edit" });
  const lines = found.profile.length ? h("ul.memory-lines", found.profile.map((line) => h("li", line))) : h("p.muted", t("It is empty so far.", "目前还是空的。"));
  return [
    card({ title: t("Profile", "个人档案"), about: t("Kept in mind in every private conversation.", "每次私聊都会参考这些内容。"), actions: edit }, lines),
    found.edges.length > 0 && card({ title: t("Graph", "图谱"), about: t("Dashed lines were inferred, and fade if unused.", "虚线是推断出来的，长期不用会淡忘。") }, graph(found)),
  ];
}

async function forget(person, fact, done) {
  const { facts: [text], messages } = await api.post("/api/me/memory/forget/preview", { person, fact });
  ask({
    title: t("Forget this for good?", "确定永久忘记？"),
    about: t(`“${text}” is removed. Messages that state it, and are blanked: ${messages}.`, `将删除“${text}”，并清空 ${messages} 条这样说过的消息。`),
    submit: t("Forget", "忘记"),
    danger: true,
    send: () => api.post("/api/me/memory/forget", { person, fact }).then(done),
  });
}

function keeping({ core, until, fades }) {
  if (until) return badge(t(`True until ${date(until, DAY)}`, `截至 ${date(until, DAY)}`));
  if (fades) return badge(t(`Fades ${date(fades, DAY)}`, `${date(fades, DAY)} 淡忘`), "warn");
  return core ? badge(t("In the profile", "个人档案"), "accent") : badge(t("Pinned", "一直保留"), "good");
}

export default async function render(page) {
  const [person = ""] = page.path;
  const refresh = () => Promise.all([top.refresh(), list.refresh()]);
  const [top, list] = await Promise.all([
    live(() => api.get("/api/me/memory", { person }), (found) => summary(person, found, refresh)),
    pagedTable({
      load: (cursor) => api.get("/api/me/memory/facts", { person, cursor }),
      empty: empty(t("Nothing is remembered yet", "还没有记忆"), t("In chat, say “remember that I am vegetarian”.", "在聊天里说“记住我吃素”试试。")),
      columns: [
        { label: t("Fact", "内容"), cell: ({ text, until }) => h("span.verbatim", { class: until && "muted" }, text) },
        { label: t("Since", "开始"), cell: ({ since }) => h("time", date(since, DAY)) },
        { label: t("Kept", "保留"), cell: keeping },
        { kind: "actions", cell: ({ id }) => button(t("Forget", "忘记"), () => forget(person, id, refresh), { kind: "quiet", icon: "remove", iconOnly: true }) },
      ],
    }),
  ]);
  keepFresh(page, refresh);
  const about = person ? t("What Yizhan remembers about this person.", "驿站记得的关于此人的事。") : t("What Yizhan remembers about you.", "驿站记得的关于你的事。");
  return [heading(t("Memory", "记忆"), about, person !== "" && whose(person)), top, card({ title: t("All facts", "全部记忆") }, list)];
}
