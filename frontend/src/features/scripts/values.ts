import { type FragmentOf, graphql, type Schema } from "@/api/graphql";

/** The script editor's form. `key` tells rows apart while their names are typed; a stored row has its stored name. */
export interface ScriptValues {
  name: string;
  description: string;
  folderId: string;
  interpreter: Schema<"Interpreter">;
  source: string;
  safeToRepeat: boolean;
  inputs: { key: string; name: string; default: string; required: boolean }[];
  secrets: { key: string; name: string; value: string; stored: boolean }[];
}

export function toValues(script?: Script, folderId?: string): ScriptValues {
  return {
    name: script?.name ?? "",
    description: script?.description ?? "",
    folderId: script?.folderId ?? folderId ?? "",
    interpreter: script?.interpreter ?? "SH",
    source: script?.source ?? "",
    safeToRepeat: script?.safeToRepeat ?? false,
    inputs: (script?.inputs ?? []).map((input) => ({
      key: input.name,
      name: input.name,
      default: input.default ?? "",
      required: input.default === null,
    })),
    secrets: (script?.secretNames ?? []).map((name) => ({ key: name, name, value: "", stored: true })),
  };
}

export function toInput({ inputs, secrets, ...rest }: ScriptValues): Schema<"CreateScriptInput"> {
  return {
    ...rest,
    inputs: inputs.map((input) => ({ name: input.name, default: input.required ? null : input.default })),
    secrets: secrets.map(({ name, value }) => ({ name, value: value || null })),
  };
}

export const EditedScript = graphql(`
  fragment EditedScript on Script {
    id revision name description folderId version interpreter source safeToRepeat secretNames canEdit
    inputs { name default }
  }
`);

export type Script = FragmentOf<typeof EditedScript>;
