// Checks the console's catalogues against its sources. With --write, it first adds and removes entries.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { localesOf, ROOT, sources, translations } from "./console-sources.mjs";

const STRING = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'`;
const CALL = new RegExp(String.raw`(?<![\w.$])(?:t|rich|plural)\(\s*(${STRING})?(?:,\s*(${STRING}))?`, "g");
const problems = [];

const unquote = (literal) => JSON.parse(`"${literal.slice(1, -1).replace(/\\.|"/g, requote)}"`);
const requote = (found) => ({ '"': '\\"', "\\'": "'" })[found] ?? found;
const slotsOf = (text) => [...new Set(text.match(/\{\w+\}/g))].sort();
const read = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {});
const complain = (file, problem) => problems.push(`${relative(ROOT, file)}: ${problem}`);

function format(catalogue) {
  const line = (key) => `  ${JSON.stringify(key)}: ${JSON.stringify(catalogue[key])}`;
  return `{\n${Object.keys(catalogue).sort().map(line).join(",\n")}\n}\n`;
}

/** The English texts of each folder of catalogues. A plural is filed under its second text. */
function usedTexts() {
  const used = new Map(sources().map((file) => [localesOf(file), new Set()]));
  for (const file of sources().filter((name) => /\.tsx?$/.test(name))) {
    const code = readFileSync(file, "utf8");
    if (!code.includes('from "#words"')) continue;
    for (const [call, first, second] of code.matchAll(CALL)) {
      if (first) used.get(localesOf(file)).add(unquote(second ?? first));
      else complain(file, `${call.trim()}...) needs its English text in plain quotes`);
    }
  }
  return used;
}

/** A new entry starts from the same text's translation in another catalogue, if there is one. */
function rewrite(used, language) {
  const fileIn = (folder) => join(folder, `${language}.json`);
  const known = new Map(
    [...used.keys()].flatMap((folder) => Object.entries(read(fileIn(folder))).filter(([, text]) => text)),
  );
  for (const [folder, texts] of used) {
    if (!texts.size && !existsSync(fileIn(folder))) continue;
    const before = read(fileIn(folder));
    mkdirSync(folder, { recursive: true });
    const entries = [...texts].map((text) => [text, before[text] || known.get(text) || ""]);
    writeFileSync(fileIn(folder), format(Object.fromEntries(entries)));
  }
}

function check(file, texts) {
  const catalogue = read(file);
  for (const text of texts) if (!catalogue[text]) complain(file, `no translation of ${JSON.stringify(text)}`);
  for (const [text, entry] of Object.entries(catalogue)) {
    if (!texts.has(text)) complain(file, `nothing uses ${JSON.stringify(text)}`);
    if (!entry) continue;
    const forms = typeof entry === "string" ? { other: entry } : entry;
    if (!forms.other) complain(file, `${JSON.stringify(text)} needs the form "other"`);
    for (const [form, translated] of Object.entries(forms)) {
      // A form such as "one" may spell its number out.
      const slots = (words) => String(slotsOf(words).filter((slot) => form === "other" || slot !== "{count}"));
      if (slots(translated) !== slots(text)) complain(file, `the slots of ${JSON.stringify(text)} differ`);
    }
  }
  if (existsSync(file) && readFileSync(file, "utf8") !== format(catalogue))
    complain(file, "not sorted, one entry a line");
}

const used = usedTexts();
for (const language of translations()) {
  if (process.argv.includes("--write")) rewrite(used, language);
  for (const [folder, texts] of used) check(join(folder, `${language}.json`), texts);
}
if (problems.length) {
  console.error(`${problems.join("\n")}\n\`npm run words\` adds and removes entries. Then fill in the empty ones.`);
  process.exit(1);
}
