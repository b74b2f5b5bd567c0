// Builds tokviz/web/bundle and tokviz/web/protocol.d.ts. With --check it only fails where one of them is stale.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { buildSync } from "esbuild";
import { compile } from "json-schema-to-typescript";

const WEB = "tokviz/web";
const PYTHON = process.env.PYTHON ?? (process.platform === "win32" ? ".venv/Scripts/python" : ".venv/bin/python");
const REPORT_STYLES = [
  "core/theme",
  "report/report",
  "report/conversations",
  "report/tokens",
  "report/pictures/pictures",
  "report/why/why",
  "report/attention/attention",
  "report/length/length",
  "report/checkpoints",
];

const pages = readdirSync(`${WEB}/pages`).sort();
const pageStyles = pages.flatMap((page) =>
  readdirSync(`${WEB}/pages/${page}`)
    .filter((file) => file.endsWith(".css"))
    .map((file) => `pages/${page}/${file.replace(/\.css$/, "")}`),
);

/** @param {string[]} names */
const sheet = (names) => names.map((name) => `@import "./${name}.css";`).join("");

const ENTRIES = {
  "app.js": `
    import { install } from "./app/app.js";
    ${pages.map((page) => `import ${page} from "./pages/${page}/page.js";`).join("")}
    export default () => install({ ${pages} });`,
  "app.css": sheet([...REPORT_STYLES, "app/app", ...pageStyles]),
  "mount.js": `export { render as default } from "./app/mount.js";`,
  "standalone.js": `import "./export/standalone.js";`,
  "standalone.css": sheet(REPORT_STYLES),
};

/** @param {string} name @param {string} contents */
function bundle(name, contents) {
  const [{ text }] = buildSync({
    stdin: { contents, resolveDir: WEB, loader: name.endsWith(".css") ? "css" : "js" },
    bundle: true,
    format: "esm",
    minify: true,
    lineLimit: 400,
    write: false,
    banner: { js: "/* Built by `npm run build`. */", css: "/* Built by `npm run build`. */" },
  }).outputFiles;
  return text;
}

/**
 * The converter knows tuples by their older spelling, and would make a named type of each property's title.
 * @param {string} key @param {any} value
 */
function forConverter(key, value) {
  if (key === "title" && typeof value === "string" && value !== "Protocol") return undefined;
  if (!value?.prefixItems) return value;
  const { prefixItems, ...rest } = value;
  return { ...rest, items: prefixItems };
}

function protocol() {
  const schema = JSON.parse(execFileSync(PYTHON, ["-m", "scripts.protocol"], { encoding: "utf-8" }), forConverter);
  return compile(schema, "Protocol", {
    additionalProperties: false,
    bannerComment: "// Built from the Python types by `npm run build`.",
    style: { printWidth: 120 },
  });
}

const built = Object.entries(ENTRIES).map(([name, source]) => [`${WEB}/bundle/${name}`, bundle(name, source)]);
for (const [path, text] of [...built, [`${WEB}/protocol.d.ts`, await protocol()]]) {
  if (existsSync(path) && readFileSync(path, "utf-8").replaceAll("\r\n", "\n") === text) continue;
  if (process.argv.includes("--check")) {
    console.error(`${relative(".", path)} is stale: run \`npm run build\` and commit the result.`);
    process.exitCode = 1;
  } else writeFileSync(path, text);
}
