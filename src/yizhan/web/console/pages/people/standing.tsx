import { Badge, href, ROLES } from "#console";
import { t } from "#words";

/** Why somebody is in a group. */
export interface Reason {
  group: string;
  identity: string;
  giver: string;
}

export interface Person {
  identity: string;
  name: string;
  linked: string[];
  groups: string[];
  owner: boolean;
  timezone: string;
  last_at: number | null;
  departed: boolean;
  reasons: Reason[];
}

export const pageOf = (identity: string) => href("people", "person", identity);

export const Standing = ({ person: { owner, groups, departed } }: { person: Person }) => (
  <span class="people-badges">
    {departed && <Badge tone="bad">{t("Has left")}</Badge>}
    {owner && <Badge tone="accent">{ROLES.owner}</Badge>}
    {groups.map((name) => (
      <Badge key={name}>{name}</Badge>
    ))}
    {!departed && !owner && !groups.length && "–"}
  </span>
);
