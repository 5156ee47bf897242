import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: ["dist"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  // The type checker knows which names exist.
  { rules: { "no-undef": "off" } },
];
