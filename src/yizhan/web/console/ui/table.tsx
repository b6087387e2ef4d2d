// Tables. On a phone each row becomes a small card.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { t } from "#words";
import type { Paged, Query } from "../lib/api";
import { type Freshness, type Resource, useResource } from "../lib/resource";
import { Button } from "./button";
import { Empty } from "./layout";
import { Loaded } from "./loaded";

export interface Column<Row> {
  label?: string;
  cell: (row: Row) => ComponentChildren;
  /** The `main` column has no label on a phone. */
  kind?: "number" | "actions" | "main";
}

interface TableProps<Row> {
  columns: Column<Row>[];
  /** Keeps the keyboard's focus with its row when rows come and go. The default is the row's `id` or `name`. */
  rowKey?: (row: Row) => string | number;
}

export function Table<Row>({ columns, rows, rowKey }: TableProps<Row> & { rows: Row[] }) {
  const keyOf = rowKey ?? ((row: Row) => (row as { id?: string }).id ?? (row as { name?: string }).name);
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ label, kind }, at) => (
              <th key={at} scope="col" class={kind}>
                {label ?? <span class="unseen">{t("Actions")}</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf(row) ?? index}>
              {columns.map(({ label, kind, cell }, at) => (
                <td key={at} class={kind} data-label={kind === "main" ? undefined : label}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

type Cursor = Paged<unknown>["next"];

export interface PagedList<Row> extends Resource<Paged<Row>> {
  cursors: Cursor[];
  turnTo(cursors: Cursor[]): void;
}

/** One page of a list at a time. A new path or query starts again from the first. */
export function usePaged<Row>(path: string, options: Freshness & { query?: Query } = {}): PagedList<Row> {
  const list = JSON.stringify([path, options.query]);
  const [turned, setTurned] = useState({ list, cursors: [] as Cursor[] });
  const cursors = turned.list === list ? turned.cursors : [];
  const page = useResource<Paged<Row>>(path, { ...options, query: { ...options.query, cursor: cursors.at(-1) } });
  const turnTo = (cursors: Cursor[]) => setTurned({ list, cursors });
  const emptied = !page.loading && page.data?.items.length === 0 && cursors.length > 0;
  useLayoutEffect(() => {
    if (emptied || turned.list !== list) turnTo(cursors.slice(0, -1));
  });
  return { ...page, cursors, turnTo };
}

export function Pager<Row>({ list: { data, loading, cursors, turnTo } }: { list: PagedList<Row> }) {
  const next = data?.next ?? null;
  if (!cursors.length && next === null) return null;
  return (
    <div class="row pager">
      <span class="muted" aria-live="polite">
        {t("Page {number}", { number: cursors.length + 1 })}
      </span>
      <Button small label={t("Previous")} disabled={!cursors.length} onClick={() => turnTo(cursors.slice(0, -1))} />
      <Button small label={t("Next")} disabled={next === null} onClick={() => loading || turnTo([...cursors, next])} />
    </div>
  );
}

export function PagedTable<Row>({
  list,
  empty,
  ...table
}: TableProps<Row> & { list: PagedList<Row>; empty?: ComponentChildren }) {
  return (
    <div>
      <Loaded resource={list}>
        {({ items }) =>
          items.length ? <Table {...table} rows={items} /> : (empty ?? <Empty title={t("Nothing here yet")} />)
        }
      </Loaded>
      <Pager list={list} />
    </div>
  );
}
