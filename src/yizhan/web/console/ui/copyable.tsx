import { useRef } from "preact/hooks";
import { t } from "#words";
import { Button } from "./button";
import { toast } from "./toast";

/** Text to be copied, such as a token that is shown once. */
export function Copyable({ text, label = t("Text to copy") }: { text: string; label?: string }) {
  const box = useRef<HTMLInputElement>(null);
  async function copy() {
    box.current?.select();
    // The clipboard's API is missing on plain HTTP.
    await (navigator.clipboard?.writeText(text) ?? document.execCommand("copy"));
    toast(t("Copied"));
  }
  return (
    <div class="copyable">
      <input ref={box} value={text} readOnly aria-label={label} onFocus={() => box.current?.select()} />
      <Button label={t("Copy")} icon="copy" onClick={copy} />
    </div>
  );
}
