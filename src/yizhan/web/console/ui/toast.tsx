import { signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

const shown = signal<{ id: number; text: string; tone: string }[]>([]);
let made = 0;

export function toast(text: string, tone: "good" | "bad" = "good") {
  const added = { id: ++made, text, tone };
  shown.value = [...shown.peek().filter((each) => each.text !== text), added];
  const remove = () => {
    shown.value = shown.peek().filter((each) => each !== added);
  };
  setTimeout(remove, tone === "bad" ? 8000 : 3500);
}

export function Toasts() {
  const shelf = useRef<HTMLDivElement>(null);
  // A popover that has just been opened is the only thing that shows above a dialog.
  useLayoutEffect(() => {
    shelf.current?.togglePopover(false);
    shelf.current?.togglePopover(true);
  });
  return (
    <div class="toasts" popover="manual" role="status" ref={shelf}>
      {shown.value.map(({ id, text, tone }) => (
        <div key={id} class={`toast ${tone}`}>
          {text}
        </div>
      ))}
    </div>
  );
}
