import { t } from "i18next";
import { useRef } from "react";
import { type AnyVariables, CombinedError, type DocumentInput } from "urql";
import { blindChanges, differences, isFields } from "@/lib/changes";
import type { FieldErrors } from "@/lib/errors";
import { sameJson } from "@/lib/json";
import { merge, type Wirings } from "@/lib/merge";
import { confirm } from "@/ui/ConfirmDialog";
import { TheirChanges } from "@/ui/TheirChanges";
import { refresh, shown } from "./client";
import { sendMutation } from "./sendMutation";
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
  /** Reads it again, with `queryOnce`. */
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

function revisionOf(stored: object): string | undefined {
  return "revision" in stored && typeof stored.revision === "string" ? stored.revision : undefined;
}

function inputIn(variables: unknown) {
  return isFields(variables) && isFields(variables.input) ? variables.input : undefined;
}

/** Leaves out the fields of `input` that the user has not changed. `unchanged` is the input of the untouched form. */
function changedOnly(input: object, unchanged: object, values: object) {
  const changed = Object.entries(input).filter(([field, value]) => {
    // A field that is not in the form cannot be compared, so it is always sent.
    if (!(field in values)) return true;
    return !sameJson(value, Reflect.get(unchanged, field));
  });
  return Object.fromEntries(changed);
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

  /** Goes on as if the form had been opened on `latest`, and the user had then typed `values`. */
  function reopen(latest: Stored, values: Values) {
    if (!sameJson(values, form.getValues())) form.setValues(values);
    form.resetDirty(valuesOf(latest));
    opened.current = { stored: latest, values: valuesOf(latest) };
  }

  /** Shows someone else's changes, and merges them into the form. Resolves to whether the user wants to save. */
  async function catchUp(before: Stored, latest: Stored): Promise<boolean> {
    const base = opened.current.values;
    const mine = form.getValues();
    const theirs = valuesOf(latest);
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

  /** `refused` is set on a retry: the server refused the last try, because someone else had saved just before it. */
  async function save(variablesOf: VariablesOf<Values, Variables>, refused?: Outcome<Data>): Promise<Outcome<Data>> {
    const { stored: before, values: base } = opened.current;
    if (!before) return undefined;
    // If it is gone, the mutation says so.
    const latest = (await read(before)) ?? before;
    const revision = revisionOf(latest);
    if (refused && revision === revisionOf(before)) return refused;
    const changedByOthers = differences(base, valuesOf(latest)).length > 0 || revision !== revisionOf(before);
    if (changedByOthers) {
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
    const result = await sendMutation(mutation, variables, { mayStopSchedules: true });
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
