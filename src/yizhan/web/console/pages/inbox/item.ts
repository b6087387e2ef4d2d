import { t } from "#words";

export type State = "pending" | "approved" | "rejected" | "expired" | "withdrawn" | "outdated";

export interface Line {
  id: number;
  at: number;
  role: string;
  name: string;
  text: string;
  html: string;
  files: string[];
}

export interface Assignment {
  team: string;
  assignee: string;
  mine: boolean;
  due: number | null;
  other_teams: string[];
}

export interface Item {
  id: number;
  kind: string;
  number: number;
  chat: string;
  html: string;
  proposed: string;
  created: number;
  expires: number;
  state: State;
  unsent: boolean;
  decided_by: string;
  decided_at: number | null;
  text: string;
  shareable: boolean;
  earlier: { question: string; answer: string } | null;
  assignment: Assignment | null;
  conversation: { name: string; message: number | null; later: Line[] } | null;
}

export function titleOf({ kind, number }: Item) {
  const titles: Record<string, string> = {
    draft: t("Draft {number}", { number }),
    handoff: t("Question {number}", { number }),
    tool: t("Tool {number}", { number }),
    flow: t("Workflow {number}", { number }),
    skill: t("Skill {number}", { number }),
  };
  return titles[kind] ?? t("Approval {number}", { number });
}
