import { readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const unchecked = JSON.parse(readFileSync("scripts/web/unchecked.json", "utf-8"));

export default [
  { ignores: [".venv*/", "tokviz/web/bundle/", ...unchecked] },
  js.configs.recommended,
  { files: ["tokviz/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["tokviz/**"], languageOptions: { globals: globals.node } },
];
