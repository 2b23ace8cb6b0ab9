import { t } from "i18next";
import { useRef, useState } from "react";
import type { AnyVariables, DocumentInput } from "urql";
import { type FieldErrors, fieldErrors } from "@/lib/errors";
import { same } from "@/lib/json";
import { confirm } from "@/ui/ConfirmDialog";
import { notifyError, notifyStopped, notifySuccess } from "@/ui/notify";
import { sendCarefully } from "./careful";
import { refresh as refreshQueries } from "./client";

interface ActionOptions {
  /** A Mantine form. An error about one of its values is set on that field; any other error is a toast. */
  form?: { getValues(): object; setErrors(errors: FieldErrors): void };
  /** What the form edits. Only the fields of `input` that the user changed are sent, with the revision that they saw. */
  editing?: { revision: string | null } | null;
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

/** The fields of an input, but for those that the form has and that are as they were. */
function changedOnly(input: object, before: object, now: object) {
  return Object.fromEntries(
    Object.entries(input).filter(([key]) => !(key in now && same(Reflect.get(before, key), Reflect.get(now, key)))),
  );
}

/** A mutation that reports its own failure. `run` resolves to the data, or to undefined once the error is shown. */
export function useAction<Data, Variables extends AnyVariables>(
  mutation: DocumentInput<Data, Variables>,
  { form, editing, success, refresh }: ActionOptions = {},
) {
  const [pending, setPending] = useState(false);
  const opened = useRef({ values: form?.getValues() ?? {}, revision: editing?.revision });

  async function send(variables: Variables, values: object) {
    if (!editing) return sendCarefully(mutation, variables, refresh);
    const { revision } = opened.current;
    const input = changedOnly(variables?.input, opened.current.values, values);
    const checked = revision === null ? input : { ...input, expectedRevision: revision };
    const result = await sendCarefully(mutation, { ...variables, input: checked }, refresh);
    if (!result?.error?.graphQLErrors[0]?.extensions.stale) return result;
    refreshQueries();
    const question = { title: t("stale.title"), message: t("stale.message"), confirmLabel: t("stale.save") };
    return (await confirm(question)) ? sendCarefully(mutation, { ...variables, input }, refresh) : undefined;
  }

  async function run(variables: Variables): Promise<Data | undefined> {
    const values = form?.getValues() ?? {};
    setPending(true);
    const result = await send(variables, values);
    setPending(false);
    if (!result) return undefined;
    const { data, error } = result;
    if (!error) {
      const [saved]: ({ revision?: string } | null)[] = Object.values(data ?? {});
      opened.current = { values, revision: saved?.revision ?? opened.current.revision };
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
