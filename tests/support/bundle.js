// Bundles scripts for test pages with the UI's Vite and dependencies.

import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { REPOSITORY_ROOT } from "./sandbox.js";

const uiDirectory = path.join(REPOSITORY_ROOT, "ui");
const { resolve } = createRequire(path.join(uiDirectory, "package.json"));

/** Returns a script that defines the global `name` as `entry`, which is a package name or a path relative to `ui`. */
export async function bundleScript(entry, name) {
  const { build } = await import(pathToFileURL(resolve("vite")));
  const lib = { entry: resolve(entry), formats: ["iife"], name };
  const [{ output }] = await build({
    configFile: false,
    root: uiDirectory,
    logLevel: "error",
    build: { write: false, lib },
  });
  return output[0].code;
}
