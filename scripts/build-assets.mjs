// Builds what the wheel carries from npm: the rendering engines, the HTML elements, pg-boss's SQL.
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { build } from "esbuild";
import { quickLoading } from "./quick-loading.mjs";

const formats = "thumbnailer/render/formats";
const chromium = "thumbnailer/render/engines/chromium";
const assets = `${chromium}/assets`;
const browserCode = { bundle: true, minify: true, format: "esm", logLevel: "error" };

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const foldersWith = (file) =>
  readdirSync(formats, { recursive: true })
    .filter((path) => basename(path) === file)
    .map((path) => `${formats}/${dirname(path)}`);
// A format's assets.json lists npm files to `copy` and modules that it imports `onDemand`. It names
// the `script` that is built from its render.js, if the folder's name will not do.
const assetsOf = (folder) =>
  existsSync(`${folder}/assets.json`) ? readJson(`${folder}/assets.json`) : {};
const listed = (key) => foldersWith("assets.json").flatMap((folder) => assetsOf(folder)[key] ?? []);

rmSync(assets, { recursive: true, force: true });
mkdirSync(`${assets}/licenses`, { recursive: true });

// Contexts share no compiled code, so each format gets one bundle with only what it needs.
const onDemand = listed("onDemand");
const loadedOnDemand = {
  name: "loaded-on-demand",
  setup({ onResolve }) {
    onResolve({ filter: /./ }, ({ path, kind }) =>
      kind === "dynamic-import" && onDemand.includes(path)
        ? { path: `/assets/${basename(path)}.js`, external: true }
        : undefined,
    );
  },
};
await build({
  ...browserCode,
  entryPoints: [
    { in: `${chromium}/tab.js`, out: "tab" },
    ...foldersWith("render.js").map((folder) => ({
      in: `${folder}/render.js`,
      out: assetsOf(folder).script ?? basename(folder),
    })),
    ...onDemand.map((name) => ({ in: name, out: basename(name) })),
  ],
  external: ["node:*"],
  plugins: [loadedOnDemand, quickLoading],
  outdir: assets,
});

for (const path of listed("copy")) {
  cpSync(`node_modules/${path}`, `${assets}/${basename(path)}`, { recursive: true });
}
for (const name of Object.keys(readJson("package.json").dependencies)) {
  for (const file of readdirSync(`node_modules/${name}`).filter((entry) =>
    /LICEN|NOTICE/.test(entry),
  )) {
    cpSync(`node_modules/${name}/${file}`, `${assets}/licenses/${basename(name)}-${file}`);
  }
}

// As an IIFE it works both as a module and as a classic script.
await build({
  ...browserCode,
  format: "iife",
  entryPoints: ["thumbnailer/web/elements/index.js"],
  loader: { ".css": "text" },
  outfile: "thumbnailer/web/elements.js",
});

// The consumer puts the real schema's name in place of this one.
const { getConstructionPlans } = await import("pg-boss");
writeFileSync("consumer/pgboss_consumer/pgboss.sql", getConstructionPlans("pgboss_schema_name"));
