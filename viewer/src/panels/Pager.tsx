// Turns the pages of a list that the server holds.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatCount } from "../format";
import { IconButton } from "../shell/Icon";

export const PAGE = 1000;

/** How many rows come before the page. Another query begins at the first. */
export function usePage(query: object): [number, (skip: number) => void] {
  const [paging, setPaging] = useState({ query, skip: 0 });
  return [paging.query === query ? paging.skip : 0, (skip) => setPaging({ query, skip })];
}

interface Props {
  id: string;
  skip: number;
  shown: number;
  total?: number | null;
  setSkip: (skip: number) => void;
}

export function Pager({ id, skip, shown, total, setSkip }: Props): JSX.Element {
  const hasMore = typeof total === "number" ? skip + PAGE < total : shown === PAGE;
  return (
    <>
      {shown > 0 && (
        <span class="muted" id={id}>
          {formatCount(skip + 1)}–{formatCount(skip + shown)}
          {typeof total === "number" && ` of ${formatCount(total)}`}
        </span>
      )}
      <IconButton
        icon="up"
        label="Previous page"
        disabled={!skip}
        onClick={() => setSkip(skip - PAGE)}
      />
      <IconButton
        icon="down"
        label="Next page"
        disabled={!hasMore}
        onClick={() => setSkip(skip + PAGE)}
      />
    </>
  );
}
