import { api, Refused, session } from "../lib/api.js";
import { audienceFields } from "../lib/audience.js";
import { h, prose } from "../lib/dom.js";
import { pagedTable } from "../lib/table.js";
import { ask, badge, button, card, empty, heading, tabs, time, toast } from "../lib/ui.js";
import { date, t } from "../lib/words.js";

const SETTLE_MS = 700;
const WORDS = { name: "text", type: "textarea", rows: 5, maxlength: 20000 };
const KINDS = { draft: t("Draft", "草稿"), handoff: t("Question", "转人工"), tool: t("Tool", "工具审批"), flow: t("Workflow", "工作流") };
const STATES = {
  approved: [t("Approved", "已同意"), "good"],
  rejected: [t("Rejected", "已拒绝"), "bad"],
  expired: [t("Expired", "已过期"), "warn"],
  withdrawn: [t("Withdrawn", "已撤回")],
  outdated: [t("Out of date, not sent", "已过时，未发送"), "warn"],
  unsent: [t("Not sent", "未发送"), "warn"],
};
const ANSWERED = { approved: [t("Answered", "已回答"), "good"], rejected: [t("Closed", "已关闭")] };
const titleOf = ({ kind, number }) => `${KINDS[kind] ?? kind} ${number}`;

const earlierAnswer = ({ question, answer }) =>
  h(".stack.inbox-outcome", h("small.muted", t("Answered before, for someone else", "之前给别人的解答")), h("strong.verbatim", question), h("p.verbatim", answer));

function assigning(item, post) {
  const { assignee, mine, other_teams: teams } = item.assignment;
  async function assign() {
    const options = { ...(await api.get(`/api/inbox/${item.id}/assignees`)), me: t("Me", "我"), nobody: t("Nobody", "无人") };
    ask({ title: titleOf(item), fields: [{ name: "to", label: t("Assign to", "指派给"), options }], submit: t("Assign", "指派"), send: (body) => post("assign", body) });
  }
  function passOn() {
    const fields = [{ name: "team", label: t("Team", "团队"), options: Object.fromEntries(teams.map((name) => [name, name])) }];
    ask({ title: titleOf(item), about: t("That team will read it, and its present team no longer can.", "转出后由该团队查看，当前团队将无法再查看。"), fields, submit: t("Pass on", "转交"), send: (body) => post("pass", body) });
  }
  return [
    !assignee && button(t("Claim", "认领"), () => post("claim", {})),
    mine && button(t("Give back", "放回"), () => post("assign", { to: "nobody" })),
    button(t("Assign", "指派"), assign),
    teams.length > 0 && button(t("Pass on", "转交"), passOn),
  ];
}

function assignmentOf({ state, assignment }) {
  if (!assignment) return null;
  const { team, assignee, mine, due, other_teams: teams } = assignment, open = state === "pending";
  return [
    teams.length > 0 && badge(team),
    open && assignee !== "" && badge(mine ? t("Yours", "由你负责") : t(`${assignee} has it`, `${assignee} 负责`), mine ? "good" : undefined),
    open && due && (due * 1000 < Date.now() ? badge(t(`Overdue since ${date(due)}`, `已于 ${date(due)} 超时`), "bad") : badge(t(`Due ${date(due)}`, `${date(due)} 前答复`), "warn")),
  ];
}

function choices(item, refresh) {
  const post = (action, body) => api.post(`/api/inbox/${item.id}/${action}`, body).then(() => toast(t("Done", "已处理"))).then(refresh);
  const decide = (approve, text = "", audience = []) => post("decision", { approve, text, audience });
  function atOnce(label, approve, kind) {
    // The list has just moved, so a click that was meant for another item could land here.
    const node = Object.assign(button(label, () => decide(approve), { kind }), { disabled: true });
    setTimeout(() => (node.disabled = false), SETTLE_MS);
    return node;
  }
  // Words are written in a dialog, which the list's live updates leave alone.
  function inWords(label, approve, field, kind) {
    const fields = [{ ...WORDS, ...field }];
    function open() {
      ask({ title: titleOf(item), fields, submit: approve ? t("Send", "发送") : label, danger: !approve, send: ({ text }) => decide(approve, text) });
      document.querySelector("dialog > header").after(h(".inbox-asked", prose(item.html)));
    }
    return button(label, open, { kind });
  }
  function withAudience(label, written, shown, send) {
    async function open() {
      const { fields, chosen } = audienceFields(await api.get("/api/inbox/groups"), ["everyone"]);
      ask({
        title: titleOf(item),
        about: t(
          "Whoever asks later is given this answer too, so it must hold nothing personal. If any group is ticked, only those groups.",
          "以后提问的人也会得到这条解答，请确认其中没有个人信息。勾选了分组则只有这些分组可见。",
        ),
        fields: [...written, ...fields],
        submit: t("Send and share", "发送并共享"),
        send(values) {
          if (!chosen(values).length) throw new Refused(t("Tick who is given it.", "请勾选可见范围。"));
          return send(chosen(values), values.text);
        },
      });
      document.querySelector("dialog > header").after(h(".inbox-asked", prose(item.html), shown));
    }
    return button(label, open);
  }
  const reason = { label: t("Reason, if you want to give one", "原因（可不填）"), rows: 2 };
  const reject = inWords(t("Reject", "拒绝"), false, reason, "quiet");
  switch (item.kind) {
    case "draft": {
      const hint = t("It is sent as plain text, without the draft's files.", "将以纯文本发送，不带草稿中的文件。");
      const edit = inWords(t("Edit", "修改"), true, { label: t("Reply", "回复"), value: item.proposed, required: true, hint });
      return [atOnce(t("Approve and send", "同意并发送"), true, "primary"), edit, atOnce(t("Do not send", "不发送"), false, "quiet")];
    }
    case "handoff": {
      const answer = { label: t("Your answer", "你的回答"), value: item.proposed, required: true };
      const why = { ...reason, hint: t("Whoever asked is told.", "提问者会看到。") };
      const hint = item.chat ? t("Only the asker is given it.", "只有提问者会得到这条回答。") : t("Its readers stay as they were.", "可见范围不变。");
      const written = [{ ...WORDS, ...answer }];
      return [
        inWords(t("Answer", "回答"), true, { ...answer, hint: item.shareable && hint }, "primary"),
        item.shareable && withAudience(t("Answer and share", "回答并共享"), written, null, (audience, text) => decide(true, text, audience)),
        item.earlier && withAudience(t("Share the earlier answer", "共享之前的解答"), [], earlierAnswer(item.earlier), (audience) => post("share", { audience })),
        item.assignment && assigning(item, post),
        inWords(t("Close unanswered", "不回答并关闭"), false, why, "quiet"),
      ];
    }
    case "flow":
      return [atOnce(t("Approve", "同意"), true, "primary"), inWords(t("Approve with a reply", "同意并回复"), true, { label: t("Reply", "回复") }), reject];
    default:
      return [atOnce(t("Approve", "同意"), true, "primary"), reject];
  }
}

const article = (item, ...rest) =>
  h(
    "article.card",
    { "aria-label": titleOf(item) },
    h(".row.inbox-head", badge(titleOf(item), "accent"), assignmentOf(item), h("span.muted", item.chat), time(item.created)),
    prose(item.html),
    rest,
  );

function expiry({ expires }) {
  const when = date(expires);
  return h("small.muted", t(`Expires ${when}`, `${when} 过期`));
}

const waiting = (refresh) => ({
  topics: "approvals",
  load: (cursor) => api.get("/api/inbox", { cursor }),
  empty: card(
    {},
    empty(
      t("Nothing is waiting for you", "没有等你处理的事项"),
      session.role === "owner"
        ? t("Drafts, questions for staff, risky tools and paused workflows come here.", "草稿、转人工的问题、高风险工具和暂停的工作流都会出现在这里。")
        : t(`Questions and drafts come here if web:${session.name} is in the group that takes them.`, `web:${session.name} 加入负责的分组后，问题和草稿会出现在这里。`),
    ),
  ),
  columns: [{ cell: (item) => article(item, item.earlier && earlierAnswer(item.earlier), h(".row.inbox-foot", choices(item, refresh), expiry(item))) }],
});

function outcome({ kind, state, unsent, decided_by: by, decided_at: at, text }) {
  const [label, tone] = (kind === "handoff" && ANSWERED[state]) || STATES[unsent ? "unsent" : state];
  return h(".stack.inbox-outcome", h(".row", badge(label, tone), h("strong", by), time(at)), text !== "" && h("p.verbatim", text));
}

const closed = () => ({
  topics: "approvals",
  load: (cursor) => api.get("/api/inbox/closed", { cursor }),
  empty: card({}, empty(t("Nothing has been decided lately", "最近没有处理记录"))),
  columns: [{ cell: (item) => article(item, outcome(item)) }],
});

function retrying({ id }, refresh) {
  const replay = () => api.post(`/api/inbox/dead/${id}/replay`).then(() => toast(t("Trying again", "正在重试"))).then(refresh);
  const discard = () =>
    ask({
      title: t("Give up on this for good?", "确定永久放弃？"),
      submit: t("Discard", "丢弃"),
      danger: true,
      send: () => api.delete(`/api/inbox/dead/${id}`).then(refresh),
    });
  return h(".row", button(t("Replay", "重试"), replay, { kind: "primary" }), button(t("Discard", "丢弃"), discard, { kind: "quiet" }));
}

const letter = (failed, refresh) =>
  h(
    "article.card",
    h(".row.inbox-head", badge(failed.kind, "bad"), h("span.muted", failed.chat), time(failed.failed_at)),
    h("p.problem.verbatim", failed.error),
    failed.text !== "" && h("p.verbatim.inbox-asked", failed.text),
    retrying(failed, refresh),
  );

const dead = (refresh) => ({
  topics: ["worker", "gateway", "memory", "terminal"].map((queue) => `jobs:${queue}`),
  load: (cursor) => api.get("/api/inbox/dead", { cursor }),
  empty: card({}, empty(t("Nothing has failed", "没有失败的任务"), t("A reply that cannot be delivered waits here, to be tried again.", "发不出去的回复会留在这里，可以重试。"))),
  columns: [{ cell: (failed) => letter(failed, refresh) }],
});

export default async function render({ path, follow }) {
  const view = ({ closed, dead }[path[0]] ?? waiting)(() => list.refresh());
  const list = await pagedTable(view);
  follow(view.topics, list.refresh, 1000);
  return [
    heading(t("Inbox", "收件箱"), t("What needs a person.", "需要人来处理的事。")),
    tabs([
      { href: "#/inbox", label: t("Waiting", "待处理") },
      { href: "#/inbox/closed", label: t("Decided", "已处理") },
      ...(session.role === "owner" ? [{ href: "#/inbox/dead", label: t("Dead letters", "死信") }] : []),
    ]),
    h(".inbox-list", list),
  ];
}
