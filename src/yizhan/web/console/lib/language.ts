// The reader's language. Changing it reloads the console, so a text may be translated once, as its module loads.

import type { ComponentChildren } from "preact";

/** From the English text to its translation, which for a plural may be one text for each of the language's forms. */
export type Catalogue = Record<string, string | Partial<Record<Intl.LDMLPluralRule, string>>>;
type Slots = Record<string, string | number>;

export interface Translator {
  /** Fills each `{slot}` of the translated text. */
  t(text: string, slots?: Slots): string;
  /** Chooses the form by `slots.count`. */
  plural(one: string, other: string, slots: Slots & { count: number }): string;
  /** For slots that are elements, such as a link. */
  rich(text: string, slots: Record<string, ComponentChildren>): ComponentChildren;
}

const baseOf = (tag: string) => tag.split("-")[0] ?? tag;
const wanted = [localStorage.getItem("language") ?? [], navigator.languages].flat();

export const language = wanted.flatMap((tag) => [tag, baseOf(tag)]).find((tag) => LANGUAGES.includes(tag)) ?? "en";

/** The browser's own variant of the language decides how dates and numbers are written. */
export const locale = navigator.languages.find((tag) => baseOf(tag) === language) ?? language;

/** Each language that has catalogues, by its own name for itself. */
export const LANGUAGE_NAMES = Object.fromEntries(
  LANGUAGES.map((tag) => [tag, new Intl.DisplayNames(tag, { type: "language" }).of(tag) ?? tag]),
);

export function chooseLanguage(chosen: string) {
  localStorage.setItem("language", chosen);
  location.reload();
}

const fill = <T>(text: string, slots: Record<string, T>) =>
  text.split(/\{(\w+)\}/).map((part, at) => (at % 2 === 0 ? part : part in slots ? slots[part] : `{${part}}`));

export function translator(catalogues: Record<string, Catalogue>): Translator {
  const entries = new Map(Object.entries(catalogues[language] ?? {}));
  function find(text: string, count = 0) {
    const entry = entries.get(text);
    return typeof entry === "object" ? (entry[new Intl.PluralRules(language).select(count)] ?? entry.other) : entry;
  }
  return {
    t: (text, slots = {}) => fill(find(text) || text, slots).join(""),
    rich: (text, slots) => fill(find(text) || text, slots),
    plural(one, other, { count, ...slots }) {
      const text = find(other, count) || (count === 1 ? one : other);
      return fill(text, { ...slots, count: count.toLocaleString(locale) }).join("");
    },
  };
}
