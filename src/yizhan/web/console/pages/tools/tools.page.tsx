import { useState } from "preact/hooks";
import {
  api,
  Badge,
  Button,
  Callout,
  Card,
  type Column,
  Described,
  Empty,
  Heading,
  href,
  isRunning,
  Loaded,
  type PageProps,
  Refused,
  Switch,
  Table,
  Tabs,
  toast,
  useResource,
} from "#console";
import { t } from "#words";
import { Calls } from "./calls";

type Who = "anyone" | "trusted" | "owners";

interface Tool {
  name: string;
  description: string;
  effect: string;
  who: Who | null;
  needs_approval: boolean;
  available: boolean;
  why_unavailable: string | null;
  enabled: boolean;
}

interface Server {
  name: string;
  transport: string;
  who: Who;
  enabled: boolean;
  tools: Tool[];
}

type Reload = () => Promise<void>;

const WHO: Record<Who, string> = { anyone: t("Anyone"), trusted: t("Trusted people"), owners: t("Owners") };

function Effect({ tool }: { tool: Tool }) {
  if (tool.needs_approval) return <Badge tone="warn">{t("Needs approval")}</Badge>;
  return tool.effect === "reads" ? <Badge>{t("Reads")}</Badge> : <Badge tone="accent">{t("Writes")}</Badge>;
}

function ToolTable({ tools, reload }: { tools: Tool[]; reload: Reload }) {
  const turn = (name: string, enabled: boolean) =>
    api.put(`/api/tools/named/${encodeURIComponent(name)}`, { enabled }).then(reload);
  const columns: Column<Tool>[] = [
    {
      label: t("Tool"),
      kind: "main",
      cell: (tool) => (
        <Described title={tool.name} marks={!tool.available && <Badge>{t("Not set up")}</Badge>}>
          {tool.why_unavailable ?? tool.description}
        </Described>
      ),
    },
    { label: t("Effect"), cell: (tool) => <Effect tool={tool} /> },
    { label: t("Who may use it"), cell: ({ who }) => <Badge>{who ? WHO[who] : t("Particular people")}</Badge> },
    {
      label: t("On"),
      kind: "actions",
      cell: ({ name, enabled }) => <Switch label={name} on={enabled} onChange={(on) => turn(name, on)} />,
    },
  ];
  return <Table columns={columns} rows={tools} />;
}

function BuiltIn() {
  const tools = useResource<Tool[]>("/api/tools");
  return (
    <Card>
      <Loaded resource={tools}>{(found) => <ToolTable tools={found} reload={tools.reload} />}</Loaded>
    </Card>
  );
}

function ServerCard({ server: { name, transport, who, enabled, tools }, reload }: { server: Server; reload: Reload }) {
  const path = `/api/tools/servers/${encodeURIComponent(name)}`;
  const [problem, setProblem] = useState("");
  async function check() {
    setProblem("");
    try {
      await api.post(`${path}/check`);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      return setProblem(error.message);
    }
    toast(t("{name} answers", { name }));
    await reload();
  }
  const actions = (
    <>
      <Button small label={t("Check")} onClick={check} />
      <Switch label={name} on={enabled} onChange={(on) => api.put(path, { enabled: on }).then(reload)} />
    </>
  );
  return (
    <Card title={name} about={`${transport} · ${WHO[who]}`} actions={actions}>
      {problem && <Callout tone="bad">{problem}</Callout>}
      {tools.length ? (
        <ToolTable tools={tools} reload={reload} />
      ) : (
        <p class="muted">{enabled ? t("Check it to see its tools.") : t("It is off.")}</p>
      )}
    </Card>
  );
}

function Servers() {
  const servers = useResource<Server[]>("/api/tools/servers");
  const empty = (
    <Card>
      <Empty title={t("No MCP servers")} about={t("Add one under mcpServers, as you would for any MCP client.")}>
        <Button label={t("Open Settings")} href={href("settings", "file")} />
      </Empty>
    </Card>
  );
  return (
    <Loaded resource={servers} empty={empty}>
      {(found) => found.map((server) => <ServerCard key={server.name} server={server} reload={servers.reload} />)}
    </Loaded>
  );
}

export default function Tools({ path: [part] }: PageProps) {
  const links = [
    { href: href("tools"), label: t("Built in") },
    { href: href("tools", "calls"), label: t("Call log") },
    ...(isRunning("mcp") ? [{ href: href("tools", "servers"), label: t("MCP servers") }] : []),
  ];
  return (
    <>
      <Heading title={t("Tools")} about={t("What a model may do, for whom, and what it has done.")} />
      <Tabs label={t("Tools")} links={links} />
      {part === "calls" ? <Calls /> : part === "servers" && isRunning("mcp") ? <Servers /> : <BuiltIn />}
    </>
  );
}
