import type { JSX } from "preact";

const SHAPES = {
  chevron: "M6 4l4 4-4 4",
  left: "M10 4l-4 4 4 4",
  right: "M6 4l4 4-4 4",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  search: "M10.2 10.2L13.5 13.5M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0z",
  filter: "M2.5 4.5h11M4.5 8h7M6.5 11.5h3",
  pin: "M6 2.5h4M6.5 2.5v4L4.5 9.5h7L9.5 6.5v-4M8 9.5v4",
  undo: "M5.5 3.5l-3 3 3 3M2.5 6.5H10a3.25 3.25 0 0 1 0 6.5H7",
  whole: "M2 3.5v9M14 3.5v9M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2",
  theme: "M13.2 9.6A5.5 5.5 0 1 1 6.4 2.8a4.8 4.8 0 0 0 6.8 6.8z",
  options: "M2.5 5h6M11.5 5h2M10 3v4M2.5 11h2M7.5 11h6M6 9v4",
  help: "M5.8 6a2.2 2.2 0 1 1 3.2 2c-.7.4-1 .8-1 1.6M8 12.2v.1",
  check: "M3.5 8.5l3 3 6-7",
};

export type IconName = keyof typeof SHAPES;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" data-shape={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={SHAPES[name]} />
    </svg>
  );
}

interface ButtonProps {
  icon: IconName;
  label: string;
  disabled?: boolean;
  onClick: (event: MouseEvent) => void;
}

export function IconButton({ icon, label, disabled, onClick }: ButtonProps): JSX.Element {
  return (
    <button class="quiet" title={label} aria-label={label} disabled={disabled} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
