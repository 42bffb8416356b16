// Lints the tests. The UI has its own configuration.

import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/.tools"] },
  js.configs.recommended,
  {
    // Tests hand functions to the browser, so they use both sets of names.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" },
  },
];
