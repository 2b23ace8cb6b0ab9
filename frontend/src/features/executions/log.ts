import { withoutTerminalCodes } from "@/lib/terminal";

export interface Piece {
  seq: number;
  stderr: boolean;
  text: string;
}

/** Adds the pieces that are new. A subscription that is opened again starts from the beginning. */
export function append(known: Piece[], arrived: readonly Piece[]): Piece[] {
  const fresh = arrived.filter(({ seq }) => seq >= known.length);
  return fresh.length > 0 ? [...known, ...fresh] : known;
}

/** The last `limit` characters, without terminal codes, and whether there is more before them. */
export function tail(pieces: readonly Piece[], limit: number) {
  const shown: Piece[] = [];
  let room = limit;
  for (const piece of pieces.toReversed()) {
    if (room > 0) shown.push({ ...piece, text: withoutTerminalCodes(piece.text.slice(-room)) });
    room -= piece.text.length;
    if (room < 0) break;
  }
  return { shown: shown.reverse(), cut: room < 0 };
}
