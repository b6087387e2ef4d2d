import { useRef, useState } from "preact/hooks";
import { Icon } from "./icon";

/** Takes no second start until the work has ended. Unlike `disabled`, this keeps the keyboard's focus. */
export function useBusy() {
  const [busy, setBusy] = useState(false);
  const running = useRef(false);
  async function run(work: () => unknown) {
    if (running.current) return;
    running.current = true;
    setBusy(true);
    try {
      await work();
    } finally {
      running.current = false;
      setBusy(false);
    }
  }
  return [busy, run] as const;
}

export interface ButtonProps {
  label: string;
  /** The button is busy until a promise that it returns has settled. */
  onClick?: () => unknown;
  /** Makes it a link. */
  href?: string;
  download?: boolean | string;
  kind?: "primary" | "danger" | "quiet";
  small?: boolean;
  icon?: string;
  /** The label becomes its tooltip. */
  iconOnly?: boolean;
  disabled?: boolean;
  pressed?: boolean;
  class?: string;
}

export function Button({ label, onClick, href, download, kind, small, icon, iconOnly, ...rest }: ButtonProps) {
  const [busy, run] = useBusy();
  const shared = {
    class: ["button", kind, small && "small", rest.class].filter(Boolean).join(" "),
    onClick: onClick && (() => run(onClick)),
    ...(iconOnly && { "aria-label": label, title: label, "data-icon": true }),
  };
  const content = (
    <>
      {icon && <Icon name={icon} />}
      {!iconOnly && label}
    </>
  );
  if (href)
    return (
      <a href={href} download={download === true ? "" : download} {...shared}>
        {content}
      </a>
    );
  return (
    <button
      type="button"
      aria-busy={busy || undefined}
      aria-pressed={rest.pressed}
      disabled={rest.disabled}
      {...shared}
    >
      {content}
    </button>
  );
}
