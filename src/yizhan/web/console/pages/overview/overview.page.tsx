import "./overview.css";
import {
  Badge,
  Card,
  type Column,
  Heading,
  href,
  Loaded,
  type PageProps,
  Table,
  Tabs,
  Time,
  useResource,
} from "#console";
import { t } from "#words";
import { type Activity, CATEGORIES, type Category, Charts } from "./activity";
import { Faults, type Health, Links } from "./health";

interface Decision {
  at: number;
  chat: string;
  chat_name: string;
  message: number | null;
  asked: string;
  counts_as: Category;
  reason: string;
}

const SPANS = { day: t("24 hours"), week: t("7 days"), month: t("30 days") };

// A silent turn or a failing link signals nothing, so the page also looks now and then.
const FRESH = { topics: "messages:posted", gap: 3000, every: 10_000 };

const COLUMNS: Column<Decision>[] = [
  { label: t("When"), cell: ({ at }) => <Time at={at} /> },
  {
    label: t("Chat"),
    cell: ({ chat, chat_name, message }) => (
      <a href={href("conversations", "chat", chat, ...(message ? [message] : []))}>{chat_name || chat}</a>
    ),
  },
  { label: t("Message"), cell: ({ asked }) => <div class="overview-text">{asked}</div> },
  {
    label: t("Decision"),
    cell: ({ counts_as }) => <Badge tone={CATEGORIES[counts_as].tone}>{CATEGORIES[counts_as].name}</Badge>,
  },
  { label: t("Reason"), cell: ({ reason }) => <div class="overview-text muted">{reason}</div> },
];

function Period({ span }: { span: string }) {
  const activity = useResource<Activity>("/api/overview/activity", { ...FRESH, query: { span } });
  return <Loaded resource={activity}>{(found) => <Charts {...found} hourly={span === "day"} />}</Loaded>;
}

export default function Overview({ path: [part = ""] }: PageProps) {
  const span = Object.hasOwn(SPANS, part) ? part : "week";
  const health = useResource<Health>("/api/overview/health", FRESH);
  const decisions = useResource<Decision[]>("/api/overview/decisions", FRESH);
  return (
    <>
      <Heading title={t("Overview")} about={t("What was asked, how it went, and what it cost.")} />
      {health.data && <Faults {...health.data} />}
      <Tabs
        label={t("Period")}
        links={Object.entries(SPANS).map(([name, label]) => ({
          href: name === "week" ? href("overview") : href("overview", name),
          label,
        }))}
      />
      <Period key={span} span={span} />
      <Loaded resource={health}>{(found) => <Links {...found} />}</Loaded>
      <Loaded resource={decisions}>
        {(rows) =>
          rows.length > 0 && (
            <Card title={t("Recent decisions")}>
              <Table columns={COLUMNS} rows={rows} />
            </Card>
          )
        }
      </Loaded>
    </>
  );
}
