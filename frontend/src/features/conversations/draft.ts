/** An answer that is still being written. */
export interface Draft {
  key: string;
  index: number;
  text: string;
}

/** Adds a piece to the draft. Pieces that were missed, as by opening the page late, show as an ellipsis. */
export function extendDraft(draft: Draft | null, piece: Draft): Draft {
  const before = draft?.key === piece.key ? draft : { index: -1, text: "" };
  const gap = piece.index === before.index + 1 ? "" : " … ";
  return { ...piece, text: before.text + gap + piece.text };
}
