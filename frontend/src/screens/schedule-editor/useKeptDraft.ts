import { useEffect, useState } from "react";
import { useViewer } from "@/api/viewer";
import { sameJson } from "@/lib/json";
import { changed, type Draft } from "./draft";

export interface Editing {
  /** What the editor opened with, and the version of the schedule that it came from. */
  base: Draft;
  version?: number;
  draft: Draft;
}

/**
 * Keeps an editor's state in the tab's own storage until it is saved or cancelled, so that neither a reload nor a
 * trip to the settings loses it. Nothing is kept before the user has typed: a target's form may fill in a default by itself.
 */
export function useKeptDraft(name: string, fresh: () => Omit<Editing, "draft">) {
  const key = `belfry.editing.${useViewer().id}.${name}`;
  const start = (from: Omit<Editing, "draft">, generation: number) => ({
    editing: { ...from, draft: from.base },
    touched: false,
    restored: false,
    generation,
  });
  const [state, setState] = useState(() => {
    const kept = sessionStorage.getItem(key);
    return kept
      ? { editing: JSON.parse(kept) as Editing, touched: true, restored: true, generation: 0 }
      : start(fresh(), 0);
  });

  const hasChanges = state.touched && !sameJson(state.editing.draft, state.editing.base);

  useEffect(() => {
    if (hasChanges) sessionStorage.setItem(key, JSON.stringify(state.editing));
    else sessionStorage.removeItem(key);
  }, [key, hasChanges, state.editing]);

  function update(patch: Partial<Draft> | ((draft: Draft) => Partial<Draft>)) {
    setState((old) => {
      const { draft } = old.editing;
      const fields = typeof patch === "function" ? patch(draft) : patch;
      return { ...old, editing: { ...old.editing, draft: changed(draft, fields) } };
    });
  }

  return {
    ...state.editing,
    changed: hasChanges,
    restored: state.restored,
    /** Changes when the draft is replaced, as a key for fields with state of their own. */
    generation: state.generation,
    update,
    /** The user has typed or clicked in the form: from now on its changes are theirs. */
    touch: () => setState((old) => (old.touched ? old : { ...old, touched: true })),
    reset: (from = fresh()) => setState((old) => start(from, old.generation + 1)),
    /** Goes on from a newer version, with a draft that has the user's changes to it. */
    rebase: (editing: Editing) =>
      setState((old) => ({ editing, touched: true, restored: false, generation: old.generation + 1 })),
    forget() {
      sessionStorage.removeItem(key);
      setState((old) => ({ ...old, touched: false }));
    },
  };
}

export type KeptDraft = ReturnType<typeof useKeptDraft>;
