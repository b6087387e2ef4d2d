import { t } from "#words";
import { chooseLanguage, LANGUAGE_NAMES, language } from "../lib/language";
import { Button } from "../ui/button";
import { SelectField } from "../ui/fields";
import { toast } from "../ui/toast";

const THEMES = { auto: t("Theme: automatic"), light: t("Theme: light"), dark: t("Theme: dark") };

function nextTheme() {
  const { dataset } = document.documentElement;
  const theme = dataset.theme === "auto" ? "light" : dataset.theme === "light" ? "dark" : "auto";
  dataset.theme = theme;
  localStorage.setItem("theme", theme);
  toast(THEMES[theme]);
}

export const Preferences = () => (
  <div class="row preferences">
    <SelectField label={t("Language")} hideLabel options={LANGUAGE_NAMES} value={language} onChange={chooseLanguage} />
    <Button kind="quiet" icon="theme" iconOnly label={t("Change theme")} onClick={nextTheme} />
  </div>
);
