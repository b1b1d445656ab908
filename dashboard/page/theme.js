import { report } from "./report.js";

const THEME_KEY = "artel-theme";

/** The system's, until the button is pressed. @param {HTMLElement} button */
export function setUpTheme(button) {
  // A report may be opened where there is no storage, as in a mail's preview.
  const storage = report ? undefined : localStorage;
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen = storage?.getItem(THEME_KEY);
  const isDark = () => (chosen ? chosen === "dark" : system.matches);
  const apply = () => {
    document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
    button.textContent = isDark() ? "Light theme" : "Dark theme";
    dispatchEvent(new Event("themechange"));
  };
  button.addEventListener("click", () => {
    chosen = isDark() !== system.matches ? null : isDark() ? "light" : "dark";
    if (chosen) storage?.setItem(THEME_KEY, chosen);
    else storage?.removeItem(THEME_KEY);
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
