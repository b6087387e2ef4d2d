import "@xyflow/react/dist/base.css";
import "./flows.css";
import { Loaded, type PageProps, useLoad } from "#console";
import { Overview } from "./overview";

/** The drawing's libraries are fetched only when something is drawn. */
function Drawn({ kind, name }: { kind: string; name: string }) {
  const pages = useLoad("drawn", () => import("./drawn"));
  return (
    <Loaded resource={pages}>
      {({ EditorPage, RunPage }) => (kind === "runs" ? <RunPage id={name} /> : <EditorPage name={name} />)}
    </Loaded>
  );
}

export default function Flows({ path: [kind, name] }: PageProps) {
  return kind && name ? <Drawn key={`${kind}/${name}`} kind={kind} name={name} /> : <Overview />;
}
