// What a `NAME.notice.tsx` module shows on every page.

import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { t } from "#words";
import { Button } from "./button";
import { Icon } from "./icon";

export const menuCounts = signal<Record<string, string>>({});

/** Shows a count beside a page's name in the menu. An empty text shows none. */
export function useMenuCount(page: string, count: string) {
  useLayoutEffect(() => {
    menuCounts.value = { ...menuCounts.peek(), [page]: count };
  }, [page, count]);
}

export function Notice({
  icon = "bell",
  onDismiss,
  children,
}: {
  icon?: string;
  onDismiss: () => void;
  children: ComponentChildren;
}) {
  return (
    <div class="notice">
      <Icon name={icon} />
      <div>{children}</div>
      <Button kind="quiet" icon="close" iconOnly label={t("Dismiss")} onClick={onDismiss} />
    </div>
  );
}
