import { api, changeAccess, loadSession, session } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { providers, titleOf } from "../lib/sign-on.js";
import { pagedTable } from "../lib/table.js";
import { ask, button, card, copyable, dialog, empty, facts, form, heading, time, toast } from "../lib/ui.js";
import { ROLES, t } from "../lib/words.js";

const secret = { type: "password", required: true };
const current = { ...secret, name: "current", label: t("Current password", "当前密码"), autocomplete: "current-password" };

function passwordForm(saved, place = h("div")) {
  if (!session.has_password && !session.by_link) return h("p.muted", t("You have none. To set one, ask an owner for a sign-in link.", "尚未设置。如需设置，请向所有者索取登录链接。"));
  const hint = t("Ten characters or more. Your other browsers will be signed out.", "至少 10 个字符。其他浏览器会被退出登录。");
  const fresh = { ...secret, name: "password", label: t("New password", "新密码"), autocomplete: "new-password", minlength: 10, hint };
  async function send(values) {
    await changeAccess(() => api.put("/api/me/password", values));
    toast(t("Password saved", "密码已保存"));
    passwordForm(saved, place);
    saved();
  }
  return fill(place, form({ fields: session.by_link ? [fresh] : [current, fresh], submit: t("Save password", "保存密码"), send }));
}

function secondFactor(place) {
  const proof = session.by_link ? [] : [current];
  const then = (request) => (values) => request(values).then(loadSession).then(() => secondFactor(place));
  async function turnOn() {
    const { key, qr_code: src } = await api.get("/api/me/totp/new");
    const code = { name: "code", label: t("Code", "验证码"), required: true, inputmode: "numeric", autocomplete: "one-time-code" };
    const send = then((values) => api.put("/api/me/totp", { ...values, key }).then(() => box.close()));
    const box = dialog(
      t("Add an authenticator app", "添加验证器应用"),
      h("p.muted", t("Scan this with the app, or type the key into it. Then type its code.", "用验证器应用扫码或输入密钥，然后填写它显示的验证码。")),
      h("img", { src, alt: t("QR code", "二维码"), style: { alignSelf: "center" } }),
      copyable(key),
      form({ fields: [code, ...proof], submit: t("Turn on", "开启"), send }),
    );
  }
  const turnOff = () => ask({ title: t("Turn off the second step?", "关闭两步验证？"), fields: proof, submit: t("Turn off", "关闭验证"), danger: true, send: then((values) => api.post("/api/me/totp/remove", values)) });
  const actions = session.has_totp ? button(t("Turn off", "关闭验证"), turnOff) : button(t("Turn on", "开启"), turnOn);
  const about = session.has_totp
    ? t("On. If you lose the app, an owner's sign-in link lets you turn it off.", "已开启。如果丢失验证器，可用所有者给的登录链接登录后关闭。")
    : t("Off. Ask for a code from an authenticator app after the password.", "未开启。开启后，输入密码还需填写验证器应用的验证码。");
  return fill(place, session.has_password && card({ title: t("Two-step sign-in", "两步验证"), about, actions }));
}

async function signOn() {
  const connect = (provider) => button(t(`Connect ${titleOf(provider)}`, `绑定${titleOf(provider)}`), async () => location.assign((await api.post(`/api/me/sign-on/${provider.name}`)).address));
  const buttons = session.has_password || session.by_link ? (await providers()).map(connect) : [];
  return buttons.length > 0 && card({ title: t("Single sign-on", "单点登录"), about: t("Connect it once, and it opens this account.", "绑定一次后，即可用它登录本账号。") }, h(".row", buttons));
}

const makeToken = () =>
  ask({
    title: t("New token", "新建令牌"),
    fields: [{ name: "label", label: t("What is it for?", "用途"), required: true, maxlength: 80 }],
    submit: t("Make token", "创建"),
    async send(values) {
      const { token } = await api.post("/api/me/tokens", values);
      dialog(t("Your token", "你的令牌"), h("p.muted", t("Copy it now. It is not shown again.", "请立即复制，之后不会再显示。")), copyable(token));
    },
  });

const revoke = ({ id, label }) =>
  ask({ title: t(`Revoke “${label}”?`, `吊销“${label}”？`), submit: t("Revoke", "吊销"), danger: true, send: () => api.delete(`/api/me/tokens/${id}`) });

export default async function render({ follow }) {
  const tokens = await pagedTable({
    load: (cursor) => api.get("/api/me/tokens", { cursor }),
    empty: empty(t("No tokens yet", "还没有令牌"), t("A token lets a script or a chat client act as you.", "脚本或聊天客户端可以用令牌以你的身份访问。")),
    columns: [
      { label: t("Token", "令牌"), cell: ({ label }) => h("strong", label) },
      { label: t("Made", "创建时间"), cell: ({ created }) => time(created) },
      { kind: "actions", cell: (token) => button(t("Revoke", "吊销"), () => revoke(token), { kind: "small" }) },
    ],
  });
  follow("accounts", tokens.refresh);
  const twoSteps = secondFactor(h("div"));
  const details = facts([
    [t("Name", "账号"), session.name],
    [t("Role", "角色"), ROLES[session.role]],
    [t("Identity", "身份"), h("code", `web:${session.name}`)],
    [t("OpenAI base URL", "OpenAI 接口地址"), h("code", `${location.origin}/v1`)],
    ["API", h("a", { href: "/api/docs", target: "_blank" }, t("Reference", "接口文档"))],
  ]);
  return [
    heading(t("My account", "我的账号"), t("Your password, and access for your own programs.", "你的密码，以及供程序使用的访问令牌。")),
    h(".columns", card({ title: t("Details", "基本信息") }, details), card({ title: t("Password", "密码") }, passwordForm(() => secondFactor(twoSteps)))),
    twoSteps,
    await signOn(),
    card({ title: t("API tokens", "API 令牌"), actions: button(t("New token", "新建令牌"), makeToken, { icon: "add" }) }, tokens),
  ];
}
