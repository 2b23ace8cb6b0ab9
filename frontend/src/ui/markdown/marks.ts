import type { Parent, PhrasingContent, Root } from "mdast";
import type { ReactNode } from "react";

/** A piece of a text. `lead` is the Markdown just before it, which tells it from an equal piece. It may be empty. */
export interface Piece {
  text: string;
  lead: string;
}

/** Pieces of a text that are shown in their own way. They are in the order of the text. */
export interface Marks {
  pieces: readonly Piece[];
  render(index: number, text: ReactNode): ReactNode;
}

/** A place where a piece's text stands. `before` has the letters and digits that precede it. */
interface Place {
  text: string;
  before: string;
}

interface PlaceInTree extends Place {
  node: PhrasingContent;
}

const longestLead = 100;

/** What stays of a text whether it is read as Markdown or as shown. */
const lettersOf = (text: string) => text.replace(/[^\p{L}\p{N}]/gu, "");

/** Gives each place the index of its piece. A piece takes the place that its lead names, and the rest go in order. */
function assign<P extends Place>(pieces: readonly Piece[], places: P[]): Map<P, number> {
  const indexes = new Map<P, number>();
  const unplaced = new Map<string, number[]>();
  pieces.forEach(({ text, lead }, index) => {
    const letters = lettersOf(lead.replace(/^\s*\d+[.)]\s/, ""));
    const place =
      letters && places.find((one) => one.text === text && one.before.endsWith(letters) && !indexes.has(one));
    if (place) indexes.set(place, index);
    else unplaced.set(text, [...(unplaced.get(text) ?? []), index]);
  });
  for (const place of places) {
    if (indexes.has(place)) continue;
    const waiting = unplaced.get(place.text) ?? [];
    // The last piece also serves for any further places.
    const index = waiting.length > 1 ? waiting.shift() : waiting[0];
    if (index !== undefined) indexes.set(place, index);
  }
  return indexes;
}

/** Makes a node of each match of `pattern` in a tree's text, outside links, and returns those places. */
function split(tree: Root, pattern: RegExp): PlaceInTree[] {
  const places: PlaceInTree[] = [];
  let before = "";
  function read(text: string) {
    before = (before + lettersOf(text)).slice(-longestLead);
  }
  function part(text: string, position: number): PhrasingContent {
    const node: PhrasingContent = { type: "text", value: text };
    // `split` gives the text between the matches at even positions, and the matches at odd ones.
    if (position % 2 === 1) places.push({ text, before, node });
    read(text);
    return node;
  }
  function walk(parent: Parent) {
    parent.children = parent.children.flatMap((node): Parent["children"] => {
      if (node.type === "text") return node.value.split(pattern).map(part);
      if (node.type === "inlineCode") read(node.value);
      if ("children" in node && node.type !== "link") walk(node);
      return [node];
    });
  }
  walk(tree);
  return places;
}

/** Matches each piece, where it is no part of a longer number. */
function patternOf(pieces: readonly Piece[]): RegExp {
  const choices = [...new Set(pieces.map(({ text }) => text))]
    .sort((a, b) => b.length - a.length)
    .map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`(?<!\\d[-.,:/]?)(${choices.join("|")})(?![-.,:/]?\\d)`);
}

/** A remark plugin that wraps each piece in a `mark` with its index. */
export function marking(pieces: readonly Piece[]) {
  return (tree: Root) => {
    if (pieces.length === 0) return;
    for (const [{ node }, index] of assign(pieces, split(tree, patternOf(pieces)))) {
      node.data = { hName: "mark", hProperties: { "data-index": index } };
    }
  };
}

/** A stretch of a text. One that is a piece has that piece's index. */
interface Stretch {
  text: string;
  index?: number;
}

/** Cuts texts that follow each other at their pieces. */
function stretchesOf(pieces: readonly Piece[], texts: string[]): Stretch[][] {
  if (pieces.length === 0) return texts.map((text) => [{ text }]);
  const pattern = patternOf(pieces);
  let before = "";
  function read(text: string): Place {
    const place = { text, before };
    before = (before + lettersOf(text)).slice(-longestLead);
    return place;
  }
  const parts = texts.map((text) => text.split(pattern).map(read));
  const matches = parts.flatMap((own) => own.filter((_, position) => position % 2 === 1));
  const indexes = assign(pieces, matches);
  return parts.map((own) => own.map((part) => ({ text: part.text, index: indexes.get(part) })));
}

/** Shows the pieces of a text that is not Markdown. */
export function markPlainText(text: string, { pieces, render }: Marks): ReactNode[] {
  const stretches = stretchesOf(pieces, [text]).flat();
  return stretches.map(({ text, index }) => (index === undefined ? text : render(index, text)));
}

/** Roughly the words of some Markdown in which `marking` looks: no code, no links and no escapes. */
function markable(markdown: string): string {
  return markdown.replace(/```[^`]*```|`[^`\n]*`|\[[^[\]\n]*\]\([^()\n]*\)/g, " ").replace(/\\(\p{P})/gu, "$1");
}

/** Gives each part of a text that was cut apart its own marks, so that equal pieces in two parts are not mixed up. */
export function shareMarks({ pieces, render }: Marks, parts: string[]): Marks[] {
  return stretchesOf(pieces, parts.map(markable)).map((stretches) => {
    const indexes = stretches.flatMap(({ index }) => index ?? []);
    return {
      pieces: indexes.flatMap((index) => pieces[index] ?? []),
      render: (own, text) => render(indexes[own] ?? -1, text),
    };
  });
}
