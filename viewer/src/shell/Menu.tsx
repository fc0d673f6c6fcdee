import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { usePlacement } from "./hooks";
import { Icon } from "./Icon";

export interface MenuItem {
  title: string;
  shortcut?: string;
  isChecked?: boolean;
  run: () => void;
}

/** A line parts one group of items from the next. */
export const menu = signal<{ x: number; y: number; groups: MenuItem[][] } | null>(null);

export function Menu(): JSX.Element | null {
  const ref = useRef<HTMLDivElement>(null);
  const opener = useRef<Element | null>(null);
  const shown = menu.value;
  usePlacement(ref, shown, 1);
  useLayoutEffect(() => {
    if (!shown) return;
    opener.current = document.activeElement;
    ref.current?.focus();
  }, [shown]);
  if (!shown) return null;

  const close = (): void => {
    menu.value = null;
    if (opener.current instanceof HTMLElement) opener.current.focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const items = [...(ref.current?.querySelectorAll("button") ?? [])];
    const at = items.findIndex((item) => item === document.activeElement);
    // An item's own key goes on to do what it does outside the menu.
    if (event.key.length === 1 && event.key !== " ") {
      close();
      return;
    }
    event.stopPropagation();
    if (event.key === "Escape" || event.key === "Tab") close();
    else if (event.key === "ArrowDown") items[(at + 1) % items.length]?.focus();
    else if (event.key === "ArrowUp") items.at(Math.max(at, 0) - 1)?.focus();
    else return;
    event.preventDefault();
  };
  return (
    <div
      class="menu floating"
      role="menu"
      tabIndex={-1}
      ref={ref}
      onKeyDown={onKeyDown}
      onContextMenu={(event) => event.preventDefault()}
      onFocusOut={({ relatedTarget }) => {
        if (!ref.current?.contains(relatedTarget as Node | null)) menu.value = null;
      }}
    >
      {shown.groups
        .filter((group) => group.length)
        .map((group) => (
          <div role="group">
            {group.map(({ title, shortcut, isChecked, run }) => (
              <button
                role={isChecked === undefined ? "menuitem" : "menuitemcheckbox"}
                aria-checked={isChecked}
                aria-label={title}
                onMouseDown={(event) => event.preventDefault()}
                onClick={() => {
                  close();
                  run();
                }}
              >
                <span class="tick">{isChecked && <Icon name="check" />}</span>
                <span class="grow">{title}</span>
                <span class="muted">{shortcut}</span>
              </button>
            ))}
          </div>
        ))}
    </div>
  );
}
