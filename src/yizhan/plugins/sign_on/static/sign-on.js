import { api } from "/static/lib/api.js";
import { fill, h } from "/static/lib/dom.js";
import { groupsField, groupsOf, listOf, SECRET, testedForm } from "/static/lib/setup-form.js";
import { titleOf } from "/static/lib/sign-on.js";
import { ask, badge, button, card, copyable, form, heading, toast } from "/static/lib/ui.js";
import { t } from "/static/lib/words.js";

const LISTS = ["allow", "owners", "staff"];

function oidcCard({ oidc, site }, show) {
  const list = (name, label, hint) => ({ name, label, hint, value: oidc?.[name].join(", ") });
  const text = (name, label, more) => ({ name, label, value: oidc?.[name], ...more });
  const fields = [
    text("issuer", t("Issuer", "签发者地址（Issuer）"), { required: true, placeholder: "https://id.example.com/realms/company" }),
    text("client_id", t("Client ID", "客户端 ID"), { required: true }),
    { name: "client_secret", label: t("Client secret", "客户端密钥"), hint: oidc && t("Leave it empty to keep the saved one.", "留空则沿用已保存的密钥。"), ...SECRET },
    text("title", t("Name on the sign-in page", "登录页上显示的名称")),
    text("scopes", t("Scopes", "授权范围（Scopes）"), { placeholder: "openid profile email" }),
    text("groups_claim", t("Claim with the groups", "分组所在的声明（Claim）"), { placeholder: "groups" }),
    groupsField(oidc?.groups, t("One a line: our group, a colon, and the claim's value. A group of the same name needs no line.", "每行一条：驿站的分组、冒号、声明里的值。同名分组无需填写。"), "hr: /people-team"),
    list("allow", t("Who may sign in", "谁可以登录"), t("Values of the claim, or @example.com. Left empty, anyone whom the provider signs in.", "声明里的值或 @example.com。留空则允许该服务的所有用户。")),
    list("owners", t("Who is an owner", "谁是所有者"), t("Values of the claim. With this or the next, roles follow the claim.", "声明里的值。填写本项或下一项后，角色以声明为准。")),
    list("staff", t("Who is staff", "谁是工作人员")),
  ];
  const body = (values) => ({ oidc: { ...values, groups: groupsOf(values.groups), ...Object.fromEntries(LISTS.map((name) => [name, listOf(values[name])])) } });
  const turnOff = () => ask({ title: t("Turn off OpenID Connect?", "关闭 OpenID Connect？"), submit: t("Turn off", "关闭登录"), danger: true, send: () => api.put("/api/sign-on/oidc", { oidc: null }).then(show) });
  return card(
    { title: "OpenID Connect", about: t("Keycloak, Microsoft Entra ID, Okta, Google and others. Register this redirect address there:", "适用于 Keycloak、Microsoft Entra ID、Okta、Google 等。请在对方登记这个回调地址："), actions: oidc && [badge(t("On", "已开启"), "good"), button(t("Turn off", "关闭登录"), turnOff, { kind: "small" })] },
    copyable(`${site}/auth/oidc/callback`),
    testedForm({ fields, test: (values) => api.post("/api/sign-on/oidc/test", body(values)), save: (values) => api.put("/api/sign-on/oidc", body(values)).then(show) }),
  );
}

function platformsCard({ channels, sign_on_with: chosen, site }) {
  const hint = (name) => t(`Redirect address: ${site}/auth/${name}/callback`, `回调地址：${site}/auth/${name}/callback`);
  const fields = channels.map((each) => ({ name: `with-${each.name}`, type: "checkbox", label: `${titleOf(each)} (${each.name})`, value: chosen.includes(each.name), hint: hint(each.name) }));
  async function send(values) {
    await api.put("/api/sign-on/platforms", { sign_on_with: channels.map(({ name }) => name).filter((name) => values[`with-${name}`]) });
    toast(t("Saved", "已保存"));
  }
  return card(
    { title: t("Feishu, DingTalk and WeCom", "飞书、钉钉和企业微信"), about: t("With the app of a channel. People are then the same here and in chat.", "使用渠道自己的应用登录。登录后，这里和聊天中是同一个人。") },
    fields.length ? form({ fields, submit: t("Test and save", "测试并保存"), send }) : h("p.muted", t("Add such a channel under Settings first.", "请先在“设置”中添加这类渠道。")),
  );
}

export default async function render() {
  const node = h(".columns");
  async function show() {
    const setup = await api.get("/api/sign-on");
    fill(node, oidcCard(setup, show), platformsCard(setup));
  }
  await show();
  return [heading(t("Single sign-on", "单点登录"), t("People get a member's account the first time that they sign in.", "首次登录时会自动创建成员账号。")), node];
}
