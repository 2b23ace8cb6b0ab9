import type { Parent, PhrasingContent, Root } from "mdast";
import type { ReactNode } from "react";

/** Pieces of a text that are shown in their own way. `texts` are in the order of the text. */
export interface Marks {
  texts: string[];
  render(index: number, text: ReactNode): ReactNode;
}

/** A remark plugin that wraps each of `texts` in a `mark` with its index, where it is no part of a longer number. */
export function marking(texts: string[]) {
  const choices = [...new Set(texts)]
    .sort((a, b) => b.length - a.length)
    .map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(?<!\\d[-.,:/]?)(${choices.join("|")})(?![-.,:/]?\\d)`);

  return (tree: Root) => {
    // A text may be listed several times. Each match takes the first entry that is still unused.
    const unused: (string | null)[] = [...texts];
    function piece(value: string, place: number): PhrasingContent {
      // `split` gives the text between the matches at even places, and the matches at odd ones.
      if (place % 2 === 0) return { type: "text", value };
      const index = unused.includes(value) ? unused.indexOf(value) : texts.lastIndexOf(value);
      unused[index] = null;
      const data = { hName: "mark", hProperties: { "data-index": index } };
      return { type: "emphasis", children: [{ type: "text", value }], data };
    }
    function walk(parent: Parent) {
      parent.children = parent.children.flatMap((node): Parent["children"] => {
        if (node.type === "text") return node.value.split(pattern).map(piece);
        if ("children" in node && node.type !== "link") walk(node);
        return [node];
      });
    }
    if (texts.length > 0) walk(tree);
  };
}
