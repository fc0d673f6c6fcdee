const SLACK_PIXELS = 3;

export interface DragHandlers {
  move: (event: PointerEvent) => void;
  end?: () => void;
  /** In place of `end`, if the pointer has hardly moved. */
  click?: () => void;
}

/** Follows a pointer from its press to its release, also outside the element. */
export function trackDrag(down: PointerEvent, { move, end, click }: DragHandlers): void {
  const element = down.currentTarget as HTMLElement;
  const listening = new AbortController();
  const options = { signal: listening.signal };
  let isDragging = false;
  element.setPointerCapture(down.pointerId);
  element.addEventListener(
    "pointermove",
    (event) => {
      const distance = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
      isDragging ||= distance > SLACK_PIXELS;
      if (isDragging) move(event);
    },
    options,
  );
  const finish = (event: PointerEvent): void => {
    listening.abort();
    if (isDragging) end?.();
    else if (event.type === "pointerup") click?.();
  };
  element.addEventListener("pointerup", finish, options);
  element.addEventListener("pointercancel", finish, options);
}
