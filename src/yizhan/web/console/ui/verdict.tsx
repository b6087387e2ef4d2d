import { t } from "#words";
import { Badge, type Tone } from "./layout";

export type Verdict = "answered" | "unknown" | "held" | "ignored";

/** A badge's text and its colour. */
export type Mark = [label: string, tone?: Tone];

export const MarkBadge = ({ mark: [label, tone] }: { mark: Mark }) => <Badge tone={tone}>{label}</Badge>;

/** How a turn ended. */
export const VERDICTS: Record<Verdict, Mark> = {
  answered: [t("Answered"), "good"],
  unknown: [t("Did not know"), "warn"],
  held: [t("Passed to a person"), "accent"],
  ignored: [t("Silent")],
};
