import { api, isRunning } from "../../lib/api.js";
import { heading, tabs } from "../../lib/ui.js";
import { t } from "../../lib/words.js";
import { answers, gaps } from "./answers.js";
import { documents } from "./documents.js";
import { tester } from "./tester.js";

export default async function render({ path, follow }) {
  const view = { search: tester, gaps, answers }[path[0]] ?? documents;
  return [
    heading(t("Knowledge", "知识库"), t("What answers are drawn from, and who may read it.", "回答的依据，以及谁可以看到。")),
    tabs([
      { href: "#/knowledge", label: t("Documents", "文档") },
      { href: "#/knowledge/search", label: t("Try a search", "检索测试") },
      { href: "#/knowledge/gaps", label: t("Gaps", "知识缺口") },
      ...(isRunning("handoff") ? [{ href: "#/knowledge/answers", label: t("Approved answers", "人工解答") }] : []),
    ]),
    await view({ ...(await api.get("/api/knowledge")), follow }),
  ];
}

const [{ h: element }, { uploader }] = await Promise.all([import("preact"), import("./upload.js")]);
export const Uploader = ({ onDone }) => element("div", { ref: (box) => void (box?.firstChild || box?.append(uploader({ done: onDone }))) });
