// Builds what the wheel carries from npm: the drawing engines, pg-boss's SQL, a ThumbHash decoder.
import { cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const sources = "thumbnailer/render/browser/js";
const assets = "thumbnailer/render/browser/assets";
const ooxml = "node_modules/@silurus/ooxml";
const browserCode = { bundle: true, minify: true, format: "esm", logLevel: "error" };

rmSync(assets, { recursive: true, force: true });
mkdirSync(`${assets}/licenses`, { recursive: true });

// Contexts share no compiled code, so each format gets one bundle with only what it needs.
const optionalModules = ["math", "three-d", "chart-ex", "region-map"];
const loadedOnDemand = {
  name: "loaded-on-demand",
  setup({ onResolve }) {
    onResolve({ filter: new RegExp(`^@silurus/ooxml/(${optionalModules.join("|")})$`) }, (it) => ({
      path: `/assets/${it.path.split("/").pop()}.js`,
      external: true,
    }));
  },
};
await build({
  ...browserCode,
  entryPoints: ["tab", "pdf", "docx", "pptx", "xlsx"].map((name) => `${sources}/${name}.js`),
  external: ["node:*"],
  plugins: [loadedOnDemand],
  outdir: assets,
});
await build({
  ...browserCode,
  entryPoints: optionalModules.map((name) => `${ooxml}/dist/${name}.mjs`),
  outdir: assets,
});

for (const name of readdirSync(`${ooxml}/dist`)) {
  if (/^(docx|pptx|xlsx)_parser_bg\.wasm$|^mathjax/.test(name)) {
    cpSync(`${ooxml}/dist/${name}`, `${assets}/${name}`);
  }
}
for (const name of ["cmaps", "iccs", "standard_fonts", "wasm"]) {
  cpSync(`node_modules/pdfjs-dist/${name}`, `${assets}/${name}`, { recursive: true });
}
for (const name of ["@silurus/ooxml", "pdfjs-dist", "pg-boss", "thumbhash"]) {
  for (const file of readdirSync(`node_modules/${name}`).filter((it) => /LICEN|NOTICE/.test(it))) {
    cpSync(`node_modules/${name}/${file}`, `${assets}/licenses/${name.split("/").pop()}-${file}`);
  }
}

mkdirSync("thumbnailer/web/static", { recursive: true });
await build({
  ...browserCode,
  stdin: { contents: 'export { thumbHashToDataURL } from "thumbhash";', resolveDir: "." },
  outfile: "thumbnailer/web/static/thumbhash.js",
});

// The consumer puts the real schema's name in place of this one.
const { getConstructionPlans } = await import("pg-boss");
writeFileSync("consumer/pgboss_consumer/pgboss.sql", getConstructionPlans("pgboss_schema_name"));
