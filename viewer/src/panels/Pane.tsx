// The frame of a panel: its tools, and its answer or the reason that there is none.
import type { ComponentChildren, JSX } from "preact";
import { sentence } from "../format";
import type { Answer } from "../shell/hooks";
import { IconButton } from "../shell/Icon";
import type { Report } from "../state/report";

interface Props {
  answer: Answer<unknown>;
  tools?: ComponentChildren;
  /** Shown in place of the children. */
  emptiness?: string | false;
  children?: ComponentChildren;
}

export function Pane({ answer, tools, emptiness, children }: Props): JSX.Element {
  return (
    <div class="pane" aria-busy={answer.isAwaited}>
      {tools && <div class="tools">{tools}</div>}
      <div class="answer">
        {answer.error ? (
          <div class="empty error">
            <p role="alert">{sentence(answer.error)}</p>
            {answer.resume && <button onClick={answer.resume}>Ask again</button>}
          </div>
        ) : emptiness ? (
          <p class="empty">{emptiness}</p>
        ) : (
          children
        )}
      </div>
      {answer.isAwaited && (
        <div class="working floating">
          Working… <button onClick={answer.cancel}>Cancel</button>
        </div>
      )}
    </div>
  );
}

export function Chip(props: {
  label: string;
  remove: () => void;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <span class="chip">
      <span>{props.children}</span>
      <IconButton icon="close" label={props.label} onClick={props.remove} />
    </span>
  );
}

export function ScopeChip({ report }: { report: Report }): JSX.Element | null {
  const row = report.rows.all.get(report.scope.value);
  return row ? (
    <Chip label="Include all rows" remove={() => (report.scope.value = 0)}>
      In {row.name}
    </Chip>
  ) : null;
}

export const whereIn = (report: Report): string =>
  report.window.value ? "in the selected range" : "in this report";
