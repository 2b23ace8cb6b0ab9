import { t } from "i18next";
import { useRef } from "react";
import { type AnyVariables, CombinedError, createRequest, type DocumentInput } from "urql";
import type { FieldErrors } from "@/lib/errors";
import { same } from "@/lib/json";
import { type Change, isFields, merge } from "@/lib/merge";
import { confirm } from "@/ui/ConfirmDialog";
import { TheirChanges } from "@/ui/TheirChanges";
import { sendCarefully } from "./careful";
import { client, refresh, shown } from "./client";
import { type Outcome, useReported } from "./useAction";

/** What is needed of a Mantine form. */
interface Form<Values> {
  getValues(): Values;
  setValues(values: Values): void;
  resetDirty(values: Values): void;
  setErrors(errors: FieldErrors): void;
}

interface EditOptions<Stored, Values> {
  form: Form<NoInfer<Values>>;
  /** What the form was opened on. Absent in a form that makes a new thing. */
  stored: Stored | undefined;
  /** Reads it again, with `ask`. */
  read(stored: Stored): Promise<NoInfer<Stored> | null | undefined>;
  /** The form's values for it. */
  valuesOf(stored: NoInfer<Stored>): Values;
  /** The mutation resets the fields that its input leaves out, so all of them are sent. */
  replaces?: boolean;
  /** A toast for when it worked. */
  success?: string;
}

let asked = 0;

/** Asks a query once, and throws its error. It has a key of its own, so that no request which began earlier answers it. */
export async function ask<Data, Variables extends AnyVariables>(
  query: DocumentInput<Data, Variables>,
  variables: Variables,
): Promise<Data> {
  const { data, error } = await client.executeQuery({ ...createRequest(query, variables), key: ++asked });
  if (error) throw error;
  return data as Data;
}

function revisionOf(stored: object): string | undefined {
  return "revision" in stored && typeof stored.revision === "string" ? stored.revision : undefined;
}

function inputIn(variables: unknown) {
  return isFields(variables) && isFields(variables.input) ? variables.input : undefined;
}

/** The fields of an input, but for those of the form that would be sent the same without the user's changes. */
function changedOnly(input: object, unchanged: object, values: object) {
  const fields = Object.entries(input);
  return Object.fromEntries(
    fields.filter(([key, value]) => !(key in values && same(value, Reflect.get(unchanged, key)))),
  );
}

function confirmChanges(changes: Change[], sources: unknown[]) {
  return confirm({
    title: t("stale.title"),
    message: <TheirChanges changes={changes} sources={[...sources, ...shown()]} />,
    confirmLabel: t("stale.save"),
    danger: changes.some(({ lost }) => lost),
  });
}

/**
 * Saves what the user changed in a form, and nothing else. It reads the thing again, and lays the user's changes over
 * it, field by field and item by item. If someone else has changed it, the user first sees what they did.
 * `run` takes the function that makes the mutation's variables from the form's values.
 */
export function useEdit<Data, Variables extends AnyVariables, Stored extends object, Values extends object>(
  mutation: DocumentInput<Data, Variables>,
  { form, stored, read, valuesOf, replaces, success }: EditOptions<Stored, Values>,
) {
  const opened = useRef({ stored, values: form.getValues() });

  /** Makes the form one that was opened on `latest`. What the user has changed since `since` stays. */
  function reopen(latest: Stored, since: Values) {
    const values = valuesOf(latest);
    const { merged } = merge(since, form.getValues(), values);
    if (!same(merged, form.getValues())) form.setValues(merged);
    form.resetDirty(values);
    opened.current = { stored: latest, values };
  }

  /** `refused` is the answer to a save that someone else was just ahead of. */
  async function save(variablesOf: (values: Values) => Variables, refused?: Outcome<Data>): Promise<Outcome<Data>> {
    const { stored: before, values: base } = opened.current;
    if (!before) return undefined;
    // If it is gone, the mutation says so.
    const latest = (await read(before)) ?? before;
    const revision = revisionOf(latest);
    if (refused && revision === revisionOf(before)) return refused;
    const { changes } = merge(base, form.getValues(), valuesOf(latest));
    if (changes.length > 0 || revision !== revisionOf(before)) {
      refresh();
      if (!(await confirmChanges(changes, [before, latest]))) return undefined;
      reopen(latest, base);
      // More may have changed while the user read the question.
      return save(variablesOf);
    }

    const values = form.getValues();
    const variables = variablesOf(values);
    const whole = inputIn(variables);
    if (variables && whole && !replaces) {
      const input = changedOnly(whole, inputIn(variablesOf(opened.current.values)) ?? {}, values);
      Object.assign(variables, { input: { ...input, expectedRevision: revision } });
    }
    const result = await sendCarefully(mutation, variables);
    if (result?.error?.graphQLErrors[0]?.extensions.stale) return save(variablesOf, result);
    if (!result || result.error) return result;

    opened.current = { stored: latest, values };
    const saved = await read(latest).catch(() => undefined);
    if (saved) reopen(saved, values);
    else form.resetDirty(values);
    return result;
  }

  function send(variablesOf: (values: Values) => Variables): Promise<Outcome<Data>> {
    return save(variablesOf).catch((error) => {
      if (error instanceof CombinedError) return { error };
      throw error;
    });
  }

  return useReported(send, { form, success });
}
