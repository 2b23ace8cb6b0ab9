import { useSessionStorage } from "@mantine/hooks";
import type { Values } from "./values";

/** The values with which previews and tries fill parameters. All editors in a tab share them. */
export function useSamples() {
  return useSessionStorage<Values>({ key: "belfry.samples", defaultValue: {} });
}

const inTemplate = /(?<=\{\{\s*params\.)[\p{L}\p{N}_]+/gu;
const inExpression = /(?<=(?<![\w.])params\.)[\p{L}\p{N}_]+/gu;

/** The names of the parameters that templates and expressions read. */
export function parametersIn(templates: (string | null)[], expressions: string[] = []): string[] {
  const names = [
    ...(templates.join(" ").match(inTemplate) ?? []),
    ...(expressions.join(" ").match(inExpression) ?? []),
  ];
  return [...new Set(names)];
}
