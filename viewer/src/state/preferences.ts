// What belongs to the user and not to a view. The browser keeps it, where it may.
import { computed, effect, signal, type Signal } from "@preact/signals";

function remembered<Value extends string | number | boolean>(
  name: string,
  initial: Value,
): Signal<Value> {
  const key = `tutti.${name}`;
  const preference = signal(initial);
  try {
    const stored: unknown = JSON.parse(localStorage.getItem(key) ?? "null");
    if (typeof stored === typeof initial) preference.value = stored as Value;
    effect(() => localStorage.setItem(key, JSON.stringify(preference.value)));
  } catch {
    // A frame from another site may have no storage.
  }
  return preference;
}

export const theme = remembered<"system" | "light" | "dark">("theme", "system");
export const namesLaunches = remembered<boolean>("namesLaunches", false);
export const labelWidth = remembered<number>("labelWidth", 300);
export const panelHeight = remembered<number>("panelHeight", 264);
export const propertiesWidth = remembered<number>("propertiesWidth", 380);
export const showsPanels = remembered<boolean>("showsPanels", true);

const darkQuery = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(darkQuery.matches);
darkQuery.addEventListener("change", () => (systemIsDark.value = darkQuery.matches));

export const isDark = computed(() =>
  theme.value === "system" ? systemIsDark.value : theme.value === "dark",
);

effect(() => {
  document.documentElement.dataset.theme = isDark.value ? "dark" : "light";
});

export function switchTheme(): void {
  theme.value = isDark.value !== systemIsDark.value ? "system" : isDark.value ? "light" : "dark";
}
