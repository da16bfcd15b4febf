// ESLint runs from the repository's root, so that it also covers the report's script.
import js from "@eslint/js";
import ts from "typescript-eslint";

export default ts.config(
  { ignores: ["**/dist/", "**/out/", "**/*.mjs", "**/*.bundle.js"] },
  js.configs.recommended,
  ts.configs.strictTypeChecked,
  ts.configs.stylisticTypeChecked,
  {
    languageOptions: {
      parserOptions: { project: ["tsconfig.json", "webview/tsconfig.json"], tsconfigRootDir: import.meta.dirname },
    },
    rules: {
      "no-undef": "off", // tsc checks this, in JavaScript too.
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/no-floating-promises": [
        "error",
        { allowForKnownSafeCalls: [{ from: "package", package: "node:test", name: ["test", "describe", "it"] }] },
      ],
    },
  },
);
