// What built-in pages import, as "#console".

export { address, api, changeAccess, loadSession, type Paged, type Query, Refused, randomId } from "./lib/api";
export * from "./lib/format";
export { LANGUAGE_NAMES, language, locale } from "./lib/language";
export { offline, useTopic } from "./lib/live";
export * from "./lib/resource";
export { href, navigate, type PageProps, route } from "./lib/router";
export { canOpen, isRunning, type PageEntry, type Role, type Session, session } from "./lib/session";
export { PagePart } from "./shell/modules";
export * from "./ui/audience";
export * from "./ui/button";
export * from "./ui/charts";
export * from "./ui/copyable";
export { ask, confirm, Dialog, showDialog } from "./ui/dialog";
export * from "./ui/fields";
export * from "./ui/form";
export * from "./ui/icon";
export * from "./ui/layout";
export * from "./ui/loaded";
export { Notice, useMenuCount } from "./ui/notice";
export * from "./ui/schema-form";
export * from "./ui/switch";
export * from "./ui/table";
export { toast } from "./ui/toast";
export * from "./ui/verdict";
