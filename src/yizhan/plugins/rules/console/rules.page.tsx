import { Heading, href, type PageProps, Tabs } from "#console";
import { t } from "#words";
import { Intents } from "./intents";
import { Keywords } from "./keywords";
import { Lists } from "./lists";
import "./rules.css";

export default function Rules({ path: [part] }: PageProps) {
  const links = [
    { href: href("rules"), label: t("Keyword replies") },
    { href: href("rules", "lists"), label: t("Block and allow") },
    { href: href("rules", "intents"), label: t("Intents") },
  ];
  return (
    <>
      <Heading title={t("Rules")} about={t("What is settled before any document or model is asked.")} />
      <Tabs label={t("Rules")} links={links} />
      {part === "lists" ? <Lists /> : part === "intents" ? <Intents /> : <Keywords />}
    </>
  );
}
