import { useState } from "react";
import type { AnyVariables, CombinedError, DocumentInput } from "urql";
import { type FieldErrors, fieldErrors } from "@/lib/errors";
import { notifyError, notifyStopped, notifySuccess } from "@/ui/notify";
import type { MutationOptions } from "./sendMutation";
import { sendMutation } from "./sendMutation";

export interface ReportOptions {
  /** A Mantine form. An error about one of its values is set on that field; any other error is a toast. */
  form?: { getValues(): object; setErrors(errors: FieldErrors): void };
  /** A toast for when it worked. */
  success?: string;
}

type ActionOptions = ReportOptions & MutationOptions;

/** How a request ended; undefined when the user backed out. */
export type Outcome<Data> = { data?: Data; error?: CombinedError } | undefined;

function hasPath(values: unknown, path: string) {
  let value = values;
  for (const key of path.split(".")) {
    if (typeof value !== "object" || value === null || !(key in value)) return false;
    value = Reflect.get(value, key);
  }
  return true;
}

/** Tells the user how `send` ends. `run` resolves to the data, or to undefined once the error is shown. */
export function useReported<Argument, Data>(
  send: (argument: Argument) => Promise<Outcome<Data>>,
  { form, success }: ReportOptions,
) {
  const [pending, setPending] = useState(false);

  async function run(argument: Argument): Promise<Data | undefined> {
    setPending(true);
    const result = await send(argument).finally(() => setPending(false));
    if (!result) return undefined;
    const { data, error } = result;
    if (!error) {
      if (success) notifySuccess(success);
      notifyStopped(data);
      return data;
    }
    const errors = fieldErrors(error);
    const paths = Object.keys(errors);
    form?.setErrors(errors);
    const shownInForm = paths.length > 0 && paths.every((path) => hasPath(form?.getValues(), path));
    if (!shownInForm) notifyError(error);
    return undefined;
  }

  return { run, pending };
}

/** A mutation that reports its own failure. A form that edits something stored takes `useEdit`. */
export function useAction<Data, Variables extends AnyVariables>(
  mutation: DocumentInput<Data, Variables>,
  options: ActionOptions = {},
) {
  return useReported<Variables, Data>((variables) => sendMutation(mutation, variables, options), options);
}
