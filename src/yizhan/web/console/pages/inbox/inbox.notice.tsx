import { type Paged, useMenuCount, useResource } from "#console";

const MOST_COUNTED = 20;

/** Counts what waits in the inbox, so that it is noticed from any page. */
export default function WaitingCount() {
  const { data } = useResource<Paged<unknown>>("/api/inbox", {
    query: { limit: MOST_COUNTED },
    topics: "approvals",
    gap: 1000,
  });
  useMenuCount("inbox", data?.items.length ? `${data.items.length}${data.next ? "+" : ""}` : "");
  return null;
}
