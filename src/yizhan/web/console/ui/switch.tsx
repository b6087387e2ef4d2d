import { useState } from "preact/hooks";

/** A switch that saves itself. It goes back to `on` once `onChange` has ended, so that must reload it. */
export function Switch({ label, on, onChange }: { label: string; on: boolean; onChange: (on: boolean) => unknown }) {
  const [wanted, setWanted] = useState<boolean>();
  async function change() {
    const next = !(wanted ?? on);
    setWanted(next);
    try {
      await onChange(next);
    } finally {
      setWanted(undefined);
    }
  }
  const checked = wanted ?? on;
  return (
    <input type="checkbox" role="switch" aria-label={label} aria-checked={checked} {...{ checked }} onInput={change} />
  );
}
