import { Heading, href, isRunning, Loaded, type PageProps, Tabs, useResource } from "#console";
import { t } from "#words";
import { Answers } from "./answers";
import { Documents } from "./documents";
import { Gaps } from "./gaps";
import type { Library } from "./parts";
import { Tester } from "./tester";
import "./knowledge.css";

export { Uploader } from "./uploader";

export default function Knowledge({ path: [part] }: PageProps) {
  const library = useResource<Library>("/api/knowledge");
  const links = [
    { href: href("knowledge"), label: t("Documents") },
    { href: href("knowledge", "search"), label: t("Try a search") },
    { href: href("knowledge", "gaps"), label: t("Gaps") },
    ...(isRunning("handoff") ? [{ href: href("knowledge", "answers"), label: t("Approved answers") }] : []),
  ];
  const View = part === "search" ? Tester : part === "gaps" ? Gaps : part === "answers" ? Answers : Documents;
  return (
    <>
      <Heading title={t("Knowledge")} about={t("What answers are drawn from, and who may read it.")} />
      <Tabs label={t("Knowledge")} links={links} />
      <Loaded resource={library}>{(data) => <View {...data} />}</Loaded>
    </>
  );
}
