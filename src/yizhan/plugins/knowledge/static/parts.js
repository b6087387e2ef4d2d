// Audiences and passages, as every tab shows them.

import { EVERYONE } from "../../lib/audience.js";
import { h } from "../../lib/dom.js";
import { badge } from "../../lib/ui.js";
import { number, t } from "../../lib/words.js";

export const READERS_HINT = t("If any group is ticked, only those groups may. Groups are made under People.", "勾选了分组后，只有这些分组可见。分组在“人员”页面管理。");

export const shortName = (source) => source.replace(/^upload:/, "");

const LEFT_OUT = {
  pictures: "图片",
  "unreadable pages": "无法识别的页面",
  "scanned pages (they need the ocr extra)": "扫描页（需要安装 ocr 扩展）",
  "hidden text": "隐藏文字",
  "struck-out text": "划掉的文字",
  "hidden sheets": "隐藏的工作表",
  "hidden rows": "隐藏的行",
  "hidden columns": "隐藏的列",
  "hidden slides": "隐藏的幻灯片",
  watermarks: "水印",
  comments: "批注",
  "embedded objects": "嵌入对象",
  "formulas saved without a result": "未保存结果的公式",
  "damaged parts": "损坏的部分",
};

export const omission = ({ what, count }) => t(`${what}: ${number(count)}`, `${LEFT_OUT[what] ?? what} ${number(count)} 处`);

/** One line for all that was left out of a file or a zip, or nothing. */
export function leftOut(files) {
  const counts = new Map();
  for (const { what, count } of files.flatMap((file) => file.omissions)) counts.set(what, (counts.get(what) ?? 0) + count);
  const parts = [...counts].map(([what, count]) => omission({ what, count }));
  return parts.length ? t(`Left out: ${parts.join(", ")}`, `未收录：${parts.join("，")}`) : null;
}

export function audience(labels) {
  const one = (label) => (label === "everyone" ? badge(EVERYONE) : badge(label === "nobody" ? t("Nobody", "无人可见") : label.replace(/^\w+:/, ""), "warn"));
  return h("span.knowledge-badges", labels.length ? labels.map(one) : "–");
}

export const passage = ({ document, where, text, audience: labels, score }) =>
  h(
    "article.knowledge-passage",
    h(
      ".row",
      h("strong", document),
      h("span.muted", where),
      score !== null && [audience(labels), badge(number(score, { minimumFractionDigits: 2, maximumFractionDigits: 2 }), "accent")],
    ),
    h("p.verbatim", text),
  );
