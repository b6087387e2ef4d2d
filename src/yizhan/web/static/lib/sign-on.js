// The ways of signing in besides a password, which the sign_on plugin provides.

import { api } from "./api.js";
import { t } from "./words.js";

const TITLES = { oidc: t("company account", "公司账号"), feishu: t("Feishu", "飞书"), dingtalk: t("DingTalk", "钉钉"), "wecom-app": t("WeCom", "企业微信") };

export const REFUSALS = {
  expired: t("That sign-in took too long, or began in another browser. Try again.", "登录已超时，或不是在这个浏览器发起的。请重试。"),
  declined: t("The sign-in was cancelled.", "登录已取消。"),
  not_allowed: t("That account may not use this Yizhan. Ask an owner.", "该账号无权使用驿站，请联系所有者。"),
  closed: t("Your account here has been closed. Ask an owner.", "你在驿站的账号已停用，请联系所有者。"),
  taken: t("That sign-on already belongs to another account.", "这个单点登录身份已属于另一个账号。"),
  failed: t("Signing in failed. An owner can see why in the log.", "登录失败，所有者可在日志中查看原因。"),
};

export const titleOf = ({ type, title }) => title || TITLES[type];

/** None while the plugin is off. */
export const providers = () => api.get("/auth/providers").catch(() => []);
