import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { shownKey, showsHelp } from "../commands/command";
import { events } from "../commands/events";
import { ANYWHERE, contextMenu } from "../commands/keyboard";
import { MOTIONS } from "../commands/motion";
import { page, panels } from "../commands/page";
import { rows } from "../commands/rows";
import { time } from "../commands/time";
import { IconButton } from "./Icon";

interface Entry {
  title: string;
  keys: readonly string[];
}

const entriesOf = (titles: Record<string, string>): Entry[] =>
  Object.entries(titles).map(([key, title]) => ({ title, keys: [key] }));

const MOUSE = {
  Drag: "Select a range",
  "Shift+drag": "Pan",
  "Ctrl+wheel": "Zoom",
  "Shift+wheel": "Pan",
  "Ctrl+click": "Select several events",
  "Double click": "Zoom to an event",
};

const SECTIONS: [string, Entry[]][] = [
  ["Time", [...entriesOf(MOTIONS), ...Object.values(time)]],
  ["Mouse", entriesOf(MOUSE)],
  ["Rows", Object.values(rows)],
  ["Events", Object.values(events)],
  ["Page", [...panels, ...Object.values(page), contextMenu, ...ANYWHERE]],
];

export function Help(): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  return (
    <dialog
      class="help floating"
      aria-label="Keys"
      ref={dialog}
      onClose={() => (showsHelp.value = false)}
      onKeyDown={(event) => {
        if (event.key === "?") close();
        event.stopPropagation();
      }}
      onClick={({ target }) => {
        if (target === dialog.current) close();
      }}
    >
      <header>
        <h2 class="grow">Keys</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </header>
      <div class="sections">
        {SECTIONS.map(([title, entries]) => (
          <section>
            <h4>{title}</h4>
            {entries.map((entry) => (
              <div>
                <span class="grow">{entry.title}</span> <kbd>{shownKey(entry.keys[0] ?? "")}</kbd>
              </div>
            ))}
          </section>
        ))}
      </div>
    </dialog>
  );
}
