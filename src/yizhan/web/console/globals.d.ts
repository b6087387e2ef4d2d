// What scripts/build-console.mjs provides.

declare const LANGUAGES: string[];

declare module "#words" {
  type Translator = import("#console/lib/language").Translator;
  export const t: Translator["t"];
  export const plural: Translator["plural"];
  export const rich: Translator["rich"];
}

declare module "*.css";
