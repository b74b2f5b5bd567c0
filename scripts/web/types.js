// Runs TypeScript's checkJs on every front-end file that unchecked.json does not list. tsc itself cannot leave out a
// file that another imports.
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import ts from "typescript";

/** @type {string[]} */
const unchecked = JSON.parse(readFileSync("scripts/web/unchecked.json", "utf-8"));
const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
const faults = ts
  .getPreEmitDiagnostics(ts.createProgram(fileNames, options))
  .filter(({ file }) => !file || !unchecked.includes(relative(".", file.fileName).replaceAll("\\", "/")));
const host = { getCanonicalFileName: String, getCurrentDirectory: process.cwd, getNewLine: () => "\n" };
process.stderr.write(ts.formatDiagnostics(faults, host));
process.exitCode = faults.length ? 1 : 0;
