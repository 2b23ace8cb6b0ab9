import { t } from "i18next";
import { useRef } from "react";
import { type AnyVariables, CombinedError, createRequest, type DocumentInput } from "urql";
import { blindChanges, differences, isFields } from "@/lib/changes";
import type { FieldErrors } from "@/lib/errors";
import { same } from "@/lib/json";
import { merge, type Wirings } from "@/lib/merge";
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
  wirings?: Wirings<NoInfer<Values>>;
  /** The fields that the server never returns, as `blindChanges` takes them. */
  writeOnly?: string[];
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

/** Makes a mutation's variables from a form's values. An `input` gets the revision by itself. */
type VariablesOf<Values, Variables> = (values: Values, revision?: string) => Variables;

/**
 * Saves what the user changed in a form, and nothing else. It reads the thing again, and lays the user's changes over
 * it, field by field and item by item. If someone else has changed it, the user first sees what they did, and
 * chooses whose changes stand where they are in conflict.
 * `run` takes the function that makes the mutation's variables from the form's values.
 */
export function useEdit<Data, Variables extends AnyVariables, Stored extends object, Values extends object>(
  mutation: DocumentInput<Data, Variables>,
  { form, stored, read, valuesOf, wirings, writeOnly = [], replaces, success }: EditOptions<Stored, Values>,
) {
  const opened = useRef({ stored, values: form.getValues() });

  /** Makes the form one that was opened on `latest`, and in which the user has typed `values`. */
  function reopen(latest: Stored, values: Values) {
    if (!same(values, form.getValues())) form.setValues(values);
    form.resetDirty(valuesOf(latest));
    opened.current = { stored: latest, values: valuesOf(latest) };
  }

  /** Shows what someone else made of `before`, and brings that into the form. Resolves to whether the save goes on. */
  async function catchUp(before: Stored, latest: Stored): Promise<boolean> {
    const [base, mine, theirs] = [opened.current.values, form.getValues(), valuesOf(latest)];
    const { merged, changes } = merge(base, mine, theirs, wirings);
    const blind = blindChanges(base, mine, writeOnly);
    const conflict = changes.some(({ lost }) => lost);
    const takeTheirs = () => reopen(latest, merge(base, theirs, mine, wirings).merged);
    const sure = await confirm({
      title: t("stale.title"),
      message: <TheirChanges changes={changes} blind={blind} sources={[before, latest, ...shown()]} />,
      confirmLabel: t(conflict ? "stale.replace" : "stale.save"),
      danger: conflict || blind.length > 0,
      alternative: conflict ? { label: t("stale.takeTheirs"), choose: takeTheirs } : undefined,
    });
    if (sure) reopen(latest, merged);
    return sure;
  }

  /** `refused` is the answer to a save that someone else was just ahead of. */
  async function save(variablesOf: VariablesOf<Values, Variables>, refused?: Outcome<Data>): Promise<Outcome<Data>> {
    const { stored: before, values: base } = opened.current;
    if (!before) return undefined;
    // If it is gone, the mutation says so.
    const latest = (await read(before)) ?? before;
    const revision = revisionOf(latest);
    if (refused && revision === revisionOf(before)) return refused;
    if (differences(base, valuesOf(latest)).length > 0 || revision !== revisionOf(before)) {
      refresh();
      if (!(await catchUp(before, latest))) return undefined;
      // More may have changed while the user read the question.
      return save(variablesOf);
    }

    const values = form.getValues();
    const variables = variablesOf(values, revision);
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
    // What the user typed during the save stays.
    if (saved) reopen(saved, merge(values, form.getValues(), valuesOf(saved), wirings).merged);
    else form.resetDirty(values);
    return result;
  }

  function send(variablesOf: VariablesOf<Values, Variables>): Promise<Outcome<Data>> {
    return save(variablesOf).catch((error) => {
      if (error instanceof CombinedError) return { error };
      throw error;
    });
  }

  return useReported(send, { form, success });
}
