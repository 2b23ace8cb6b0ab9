import type { AnyVariables, DocumentInput } from "@urql/core";
import { useState } from "react";
import { type FieldErrors, fieldErrors } from "@/lib/errors";
import { notifyError, notifyStopped, notifySuccess } from "@/ui/notify";
import { client } from "./client";

interface ActionOptions {
  /** A Mantine form. An error about one of its values is set on that field; any other error is a toast. */
  form?: { getValues(): object; setErrors(errors: FieldErrors): void };
  /** A toast for when it worked. */
  success?: string;
  /** False for a mutation that changes nothing on screen: the page's queries are then not asked again. */
  refresh?: boolean;
}

function hasPath(values: unknown, path: string) {
  let value = values;
  for (const key of path.split(".")) {
    if (typeof value !== "object" || value === null || !(key in value)) return false;
    value = Reflect.get(value, key);
  }
  return true;
}

/** A mutation that reports its own failure. `run` resolves to the data, or to undefined once the error is shown. */
export function useAction<Data, Variables extends AnyVariables>(
  mutation: DocumentInput<Data, Variables>,
  { form, success, refresh }: ActionOptions = {},
) {
  const [pending, setPending] = useState(false);

  async function run(variables: Variables): Promise<Data | undefined> {
    setPending(true);
    const { data, error } = await client.mutation(mutation, variables, { refresh });
    setPending(false);
    if (!error) {
      if (success) notifySuccess(success);
      notifyStopped(data);
      return data;
    }
    const errors = fieldErrors(error);
    const paths = Object.keys(errors);
    form?.setErrors(errors);
    if (paths.length === 0 || !paths.every((path) => hasPath(form?.getValues(), path))) notifyError(error);
    return undefined;
  }

  return { run, pending };
}
