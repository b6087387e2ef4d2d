import { api, isRunning } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { badge, button, card, form, heading, randomId } from "../lib/ui.js";
import { number, t } from "../lib/words.js";
import { channelForm, configured, modelForm } from "./setup/forms.js";

const knowledge = isRunning("knowledge") && (await import("../plugins/knowledge/upload.js"));

const go = (address) => location.assign(`#/${address}`);
const finish = (address) => api.put("/api/setup", { progress: "done" }).then(() => go(address));

function documents(state) {
  if (!knowledge) return h("p.muted", t("The knowledge plugin is not running, so documents cannot be added.", "知识库插件未运行，无法添加文档。"));
  const count = h("p.muted");
  const show = ({ passages }) => fill(count, passages > 0 && t(`Passages ready to search: ${number(passages)}`, `可供检索的段落：${number(passages)}`));
  show(state);
  return [knowledge.uploader({ done: () => api.get("/api/setup").then(show) }), count];
}

function question() {
  const key = randomId();
  async function send({ text }) {
    const body = new FormData();
    body.set("key", key);
    body.set("text", text);
    await api.post("/api/chat/messages", body);
    await finish("chat");
  }
  const asked = { name: "text", label: t("Your question", "你的问题"), required: true, placeholder: t("How many days of leave do I get?", "年假有多少天？") };
  return form({ fields: [asked], submit: t("Ask", "提问"), send });
}

const STEPS = {
  model: {
    label: t("Model", "模型"),
    title: t("Choose a model, or none", "选择模型，也可以不用"),
    about: t("With none, Yizhan quotes your documents and needs no key. A model writes answers in its own words.", "不用模型时，驿站直接引用文档作答，无需密钥；有模型时，它会组织语言回答。"),
    skip: t("Go on with no model", "不用模型，继续"),
    done: (state) => state.models.length > 0,
    body: async (state, next) => [configured(state.models), await modelForm(state, next)],
  },
  channel: {
    label: t("Channel", "渠道"),
    title: t("Connect a chat app", "接入聊天软件"),
    about: t("Web chat works already. You can add more later, under Settings.", "网页聊天已经可用。以后也可以在“设置”里添加。"),
    skip: t("Use only web chat", "只用网页聊天"),
    done: (state) => state.channels.length > 0,
    body: async (state, next) => [configured(state.channels), await channelForm(state, next)],
  },
  documents: {
    label: t("Documents", "文档"),
    title: t("Add what it should know", "添加它该知道的内容"),
    about: t("Everyone who can chat may be told these. The Knowledge page can restrict them to a group.", "这里添加的文档对所有能聊天的人可见，可在“知识库”页面限定范围。"),
    done: (state) => state.passages > 0,
    body: documents,
  },
  ask: {
    label: t("Ask", "提问"),
    title: t("Ask a question", "问一个问题"),
    about: t("Try one that your documents answer. The reply shows its source.", "试试文档里有答案的问题，回复会注明来源。"),
    done: (state) => state.progress === "done",
    body: question,
  },
};

function stepper(state, current) {
  const link = ([name, step], at) =>
    h(
      "a",
      { href: `#/setup/${name}`, "aria-current": name === current && "step" },
      badge(step.done(state) ? "✓" : String(at + 1), step.done(state) ? "good" : name === current && "accent"),
      step.label,
    );
  return h("nav.setup-steps", { "aria-label": t("Steps", "步骤") }, Object.entries(STEPS).map(link));
}

/** This is the console's first page, so it sends on an owner who has no more need of it. */
const landing = ({ progress, passages }) => (progress === "done" ? "overview" : !progress && passages ? "chat" : null);

export default async function render({ path, signal }) {
  const state = await api.get("/api/setup");
  if (signal.aborted) return null;
  if (!location.hash.slice(2) && landing(state)) return location.replace(`#/${landing(state)}`);
  if (!state.progress && !state.passages) await api.put("/api/setup", { progress: "begun" });
  const names = Object.keys(STEPS), name = names.includes(path[0]) ? path[0] : names[0];
  const step = STEPS[name], following = names[names.indexOf(name) + 1];
  const next = () => go(`setup/${following}`);
  return h(
    ".setup",
    heading(
      t("Welcome to Yizhan", "欢迎使用驿站"),
      t("Four short steps to a first answer. Each is optional.", "四步得到第一个回答，每一步都可以跳过。"),
      state.progress !== "done" && button(t("Skip setup", "跳过引导"), () => finish("overview")),
    ),
    stepper(state, name),
    card(step, await step.body(state, next)),
    following && h(".row", button((!step.done(state) && step.skip) || t("Next step", "下一步"), next)),
  );
}
