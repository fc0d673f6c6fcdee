import type { Signal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { messageOf, outage } from "../api/client";
import { clamp } from "../state/range";

export function useSize(
  ref: RefObject<HTMLElement | null>,
  axis: "clientWidth" | "clientHeight",
  size: Signal<number>,
): void {
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return undefined;
    const measure = (): void => void (size.value = element[axis]);
    const sizes = new ResizeObserver(measure);
    measure();
    sizes.observe(element);
    return () => sizes.disconnect();
  }, [size]);
}

/** Puts a floating element beside a point, or on its other side where the window ends. */
export function usePlacement(
  ref: RefObject<HTMLElement | null>,
  point: { x: number; y: number } | null | undefined,
  gap: number,
): void {
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element || !point) return;
    const place = (at: number, size: number, room: number): string =>
      `${clamp(at + gap + size < room ? at + gap : at - gap - size, 4, room - size - 4)}px`;
    element.style.left = place(point.x, element.offsetWidth, innerWidth);
    element.style.top = place(point.y, element.offsetHeight, innerHeight);
  });
}

export interface Answer<Value> {
  /** The last that came, which stays while the next is awaited. */
  value?: Value;
  error?: string;
  isAwaited: boolean;
  cancel: () => void;
  /** After it was cancelled. */
  resume?: () => void;
}

/** Asks again whenever `inputs` change, and drops the question before. */
export function useAnswer<Value>(
  question: (abort: AbortSignal) => Promise<Value> | undefined,
  inputs: readonly unknown[],
): Answer<Value> {
  const [answer, setAnswer] = useState<Answer<Value>>({ isAwaited: true, cancel: () => undefined });
  const [attempt, setAttempt] = useState(0);
  const isCutOff = outage.value !== "";
  useLayoutEffect(() => {
    const request = new AbortController();
    const settle = (outcome: Partial<Answer<Value>>): void => {
      if (!request.signal.aborted) setAnswer({ ...outcome, isAwaited: false, cancel });
    };
    const cancel = (): void => {
      settle({ error: "it was cancelled", resume: () => setAttempt(attempt + 1) });
      request.abort();
    };
    const reply = isCutOff ? undefined : question(request.signal);
    if (reply || isCutOff) setAnswer(({ value }) => ({ value, isAwaited: !isCutOff, cancel }));
    else settle({});
    reply?.then(
      (value) => settle({ value }),
      (error: unknown) => settle({ error: messageOf(error) }),
    );
    return () => request.abort();
  }, [...inputs, isCutOff, attempt]);
  return answer;
}
