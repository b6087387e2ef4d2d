// Bundles the console into src/yizhan/web/static/built.

import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { languagesIn, localesOf, ROOT, SHELL, sources, translations } from "./console-sources.mjs";

const OUT = join(ROOT, "src/yizhan/web/static/built");
const quoted = JSON.stringify;

/** `#words` gives each file the translating functions of its own catalogues. */
const words = {
  name: "words",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^#words$/ }, ({ importer }) => ({
      path: localesOf(importer).slice(ROOT.length),
      namespace: "words",
    }));
    onLoad({ filter: /./, namespace: "words" }, ({ path }) => {
      const read = (language) => JSON.parse(readFileSync(join(ROOT, path, `${language}.json`), "utf8"));
      const catalogues = Object.fromEntries(languagesIn(join(ROOT, path)).map((each) => [each, read(each)]));
      const contents = `import { translator } from "./lib/language";
        export const { t, plural, rich } = translator(${quoted(catalogues)});`;
      return { contents, resolveDir: SHELL };
    });
  },
};

function entryPoints() {
  const entries = { main: join(SHELL, "main.tsx") };
  for (const file of sources()) {
    const [, name, kind] = basename(file).match(/^(.+)\.(page|notice|public)\.tsx?$/) ?? [];
    if (!name) continue;
    if (entries[`${kind}/${name}`]) throw new Error(`There are two files named ${basename(file)}.`);
    entries[`${kind}/${name}`] = file;
  }
  return entries;
}

/** The bundle holds the libraries' code, so it carries their licences. */
function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const texts = [...folders].sort().map((folder) => {
    const read = (name) => readFileSync(join(ROOT, folder, name), "utf8");
    const { name, version, license } = JSON.parse(read("package.json"));
    const files = readdirSync(join(ROOT, folder)).filter((each) => /^licen[cs]e/i.test(each));
    return [`${name} ${version} (${license})`, ...files.map(read)].join("\n\n");
  });
  return texts.join("\n\n");
}

rmSync(OUT, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: ROOT,
  entryPoints: entryPoints(),
  outdir: OUT,
  chunkNames: "chunk/[hash]",
  bundle: true,
  external: ["/static/*"],
  splitting: true,
  format: "esm",
  target: "es2022",
  charset: "utf8",
  minify: !process.argv.includes("--readable"),
  alias: { react: "preact/compat", "react-dom": "preact/compat" },
  define: { LANGUAGES: quoted(["en", ...translations()]), "process.env.NODE_ENV": quoted("production") },
  plugins: [words],
  metafile: true,
  logLevel: "warning",
}).catch((error) => {
  // esbuild has printed its own errors.
  if (error.errors) process.exit(1);
  throw error;
});
writeFileSync(join(OUT, "licenses.txt"), licences(Object.keys(metafile.inputs)));
