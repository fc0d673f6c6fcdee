import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  label: string;
  tabs: readonly ComponentChildren[];
  current: number;
  choose: (index: number) => void;
  class?: string;
}

export function Tabs({ label, tabs, current, choose, class: kind = "" }: Props): JSX.Element {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [list, tab] = [ref.current, ref.current?.children[current]];
    const beyond =
      (tab?.getBoundingClientRect().right ?? 0) - (list?.getBoundingClientRect().right ?? 0);
    if (list && tab) list.scrollLeft += beyond;
  }, [current, tabs.length]);
  const step = (event: KeyboardEvent): void => {
    if (event.key !== "ArrowLeft" && event.key !== "ArrowRight") return;
    const next = (current + (event.key === "ArrowLeft" ? tabs.length - 1 : 1)) % tabs.length;
    choose(next);
    ((event.currentTarget as Element).children[next] as HTMLElement).focus();
    event.preventDefault();
  };
  return (
    <div class={`tabs ${kind}`} ref={ref} role="tablist" aria-label={label} onKeyDown={step}>
      {tabs.map((content, index) => (
        <button
          role="tab"
          aria-selected={index === current}
          tabIndex={index === current ? 0 : -1}
          onClick={() => choose(index)}
        >
          {content}
        </button>
      ))}
    </div>
  );
}
