// Builds each page into one self-contained file in daemon/assets. `node build.js editor` builds only that one.

import fs from "node:fs/promises";
import path from "node:path";
import { build } from "vite";
import { viteSingleFile } from "vite-plugin-singlefile";

const PAGES = ["editor", "viewer", "standalone"];

/**
 * The MCP Apps SDK bundles zod's JSON Schema generator, which only apps that register tools call. Replacing it with
 * empty functions keeps the inline viewer under 500 KB.
 */
const omitJsonSchemaGenerator = {
  name: "omit-json-schema-generator",
  transform(code, id) {
    if (!/zod\/v4\/core\/(to-json-schema|json-schema-processors)\.js$/.test(id)) return undefined;
    const names = Array.from(code.matchAll(/^export (?:const|function) (\w+)/gm), ([, name]) => name);
    return `const empty = () => empty; export { ${names.map((name) => `empty as ${name}`).join(", ")} };`;
  },
};

for (const page of process.argv.length > 2 ? process.argv.slice(2) : PAGES) {
  const { output } = await build({
    configFile: false,
    root: path.join(import.meta.dirname, "src", page),
    logLevel: "warn",
    plugins: [omitJsonSchemaGenerator, viteSingleFile()],
    build: { write: false, modulePreload: false, target: "es2023" },
  });
  const { source } = output.find((file) => file.fileName === "index.html");
  await fs.writeFile(path.join(import.meta.dirname, "../daemon/assets", `${page}.html`), source);
}
