import { t } from "#words";
import { TextField, type TextProps } from "./fields";

const zones = () => [...new Set([...Intl.supportedValuesOf("timeZone"), "UTC"])];

/** The zone that is meant by its name in any case, or by its city alone. Other text is left for the server to judge. */
export function zoneNamed(text: string) {
  const wanted = `/${text.toLowerCase().replaceAll(" ", "_")}`;
  const found = zones().filter((zone) => `/${zone.toLowerCase()}`.endsWith(wanted));
  return found.length === 1 && found[0] ? found[0] : text;
}

export const ZoneField = (props: Partial<TextProps>) => (
  <TextField label={t("Time zone")} autocomplete="off" suggestions={zones()} {...props} />
);
