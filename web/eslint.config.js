import js from "@eslint/js";
import globals from "globals";

const markupSinks = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "max-lines": ["error", 400],
      "no-restricted-properties": [
        "error",
        ...markupSinks.map((property) => ({ property, message: "Names and source stay text." })),
      ],
    },
  },
  {
    // The build joins the modules into one scope, which only plain named imports survive.
    ignores: ["eslint.config.js"],
    rules: {
      "no-restricted-syntax": [
        "error",
        "ImportDefaultSpecifier",
        "ImportNamespaceSpecifier",
        "ImportExpression",
        "ExportDefaultDeclaration",
        "ExportSpecifier",
      ],
    },
  },
];
