import js from "@eslint/js";

export default [
  js.configs.recommended,
  // The type checker knows which names exist, across files too.
  { rules: { "no-undef": "off" } },
  // These files are joined into one script.
  { files: ["src/graph/page/*.js"], languageOptions: { sourceType: "script" } },
];
