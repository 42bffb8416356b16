import js from "@eslint/js";
import { createNodeResolver, importX } from "eslint-plugin-import-x";
import globals from "globals";
import typescript from "typescript-eslint";

const SOURCE_FILES = ["src/**/*.ts", "src/**/*.tsx"];
const EXTENSIONS = [".ts", ".tsx"];

/** The directories of `src` that each directory may import. */
const LAYERS = {
  protocol: [],
  model: ["protocol"],
  i18n: ["protocol", "model"],
  render: ["protocol", "model"],
  editor: ["protocol", "model", "i18n", "render"],
  viewer: ["protocol", "model", "i18n", "render"],
  standalone: ["protocol", "model", "i18n", "render", "viewer"],
};

const zones = Object.entries(LAYERS).map(([layer, dependencies]) => ({
  target: `src/${layer}`,
  from: Object.keys(LAYERS)
    .filter((other) => other !== layer && !dependencies.includes(other))
    .map((other) => `src/${other}`),
}));

export default [
  js.configs.recommended,
  ...typescript.configs.recommendedTypeChecked.map((config) => ({ ...config, files: SOURCE_FILES })),
  {
    files: SOURCE_FILES,
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    plugins: { "import-x": importX },
    settings: {
      "import-x/extensions": EXTENSIONS,
      "import-x/resolver-next": [createNodeResolver({ extensions: EXTENSIONS })],
    },
    rules: {
      "import-x/no-cycle": ["error", { ignoreExternal: true }],
      "import-x/no-restricted-paths": ["error", { basePath: import.meta.dirname, zones }],
    },
  },
  { files: ["**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
];
