import type { Schema } from "@/api/graphql";

export const interpreters = {
  SH: { label: "sh", language: "shell" },
  BASH: { label: "Bash", language: "shell" },
  PYTHON: { label: "Python", language: "python" },
  POWERSHELL: { label: "PowerShell", language: "powershell" },
} as const satisfies Record<Schema<"Interpreter">, unknown>;
