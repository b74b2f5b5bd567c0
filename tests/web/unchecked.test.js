import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import test from "node:test";

// The files that may do without type checks and lint. Take a rewritten one off both lists, and never add one.
const EXCUSED = `
  app/toolbar core/dom core/fields core/glyphs core/scrolling editor/batch-editor editor/columns editor/texts-editor
  pages/checkpoint/browsing pages/compare/compare-view pages/dataset/dataset-source pages/dataset/dataset-view
  pages/dataset/histogram-view pages/fix_padding/pad-view pages/learn/lesson-view report/bands report/decoded-view
  report/explainers-view report/findings-view report/grid/batch-section report/grid/grid-columns report/grid/grid-view
  report/grid/mask-view report/inspection-view report/labels-view report/linking report/model report/proof-view
  report/rendered-view report/report-view report/table-view report/text-view report/why/why-pictures
  report/why/why-view
`;
const unchecked = JSON.parse(readFileSync("scripts/web/unchecked.json", "utf-8"));
const modules = readdirSync("tokviz/web", { recursive: true })
  .map((name) => `tokviz/web/${name.replaceAll("\\", "/")}`)
  .filter((file) => file.endsWith(".js") && !file.startsWith("tokviz/web/bundle/"));

test("only the excused modules are left out of the type checks and the lint", () => {
  const excused = EXCUSED.match(/\S+/g).map((name) => `tokviz/web/${name}.js`);
  assert.deepEqual(unchecked, excused);
  assert.deepEqual(modules.filter((file) => unchecked.includes(file)).sort(), excused.toSorted());
});

test("no module switches a check off by a comment", () => {
  const silenced = modules.filter((file) => /@ts-(nocheck|ignore)|eslint-disable/.test(readFileSync(file, "utf-8")));
  assert.deepEqual(silenced, []);
});
