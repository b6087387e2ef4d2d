import type { ComponentChildren } from "preact";
import { t } from "#words";
import type { Resource } from "../lib/resource";
import { Button } from "./button";
import { Callout, Empty } from "./layout";

export const Loading = () => (
  <div class="loading" role="status" aria-busy="true">
    {t("Loading…")}
  </div>
);

export const Failure = ({ error, retry }: { error: Error; retry: () => unknown }) => (
  <div class="failure" role="alert">
    <Empty icon="warning" title={t("This could not be loaded")} about={error.message}>
      <Button label={t("Try again")} onClick={retry} />
    </Empty>
  </div>
);

interface Props<T> {
  resource: Resource<T>;
  /** Shown in place of a list with nothing in it. */
  empty?: ComponentChildren;
  children: (data: T) => ComponentChildren;
}

/** Shows a resource's data, or else that it is loading, has failed or is empty. */
export function Loaded<T>({ resource: { data, error, reload }, empty, children }: Props<T>) {
  if (data === undefined) return error ? <Failure error={error} retry={reload} /> : <Loading />;
  return (
    <>
      {error && <Callout tone="warn">{t("This may be out of date. {reason}", { reason: error.message })}</Callout>}
      {empty && Array.isArray(data) && !data.length ? empty : children(data)}
    </>
  );
}
