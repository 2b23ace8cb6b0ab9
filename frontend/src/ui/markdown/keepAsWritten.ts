import type { List, Nodes, Root, RootContent } from "mdast";

const text = (value: string) => ({ type: "text" as const, value });
const start = (node: Nodes) => node.position?.start.offset ?? 0;
const end = (node: Nodes) => node.position?.end.offset ?? 0;

/**
 * Markdown renumbers a list, which would change dates such as "3. März" and "10. März". So a list whose numbers do not
 * count up becomes paragraphs that start with those numbers. Undefined for a list that can stay one.
 * `lead` holds the numbers of the lists around it, as in "2027. 3. 14.".
 */
function asParagraphs(list: List, source: string, lead: string): RootContent[] | undefined {
  const numbers = list.children.map((item) => /\d+[.)]/.exec(source.slice(start(item), start(item) + 14))?.[0] ?? "");
  const first = list.start ?? 1;
  const countsUp = list.children.every((item, i) => {
    const [inner] = item.children;
    const startsAnotherList = inner?.type === "list" && inner.ordered;
    return numbers[i]?.slice(0, -1) === String(first + i) && !startsAnotherList;
  });
  if (countsUp && !lead && (first === 1 || numbers.length > 1)) return undefined;
  return list.children.flatMap(({ children }, i): RootContent[] => {
    const [inner, ...rest] = children;
    const number = `${i === 0 ? lead : ""}${numbers[i]} `;
    if (inner?.type === "list" && inner.ordered) return [...(asParagraphs(inner, source, number) ?? []), ...rest];
    if (inner?.type === "paragraph") return [{ ...inner, children: [text(number), ...inner.children] }, ...rest];
    return [{ type: "paragraph", children: [text(number)] }, ...children];
  });
}

/** What to show in place of a node that would lose characters of the source. Undefined for a node that loses none. */
function asWritten(node: RootContent, source: string, inCell: boolean): RootContent[] | undefined {
  const written = () => source.slice(start(node), end(node));
  switch (node.type) {
    case "list":
      return node.ordered ? asParagraphs(node, source, "") : undefined;
    case "emphasis":
    case "strong":
    case "delete": {
      // 3*4*5 is arithmetic.
      const around = source.slice(Math.max(start(node) - 1, 0), end(node) + 1);
      const mark = written().slice(0, node.type === "emphasis" ? 1 : 2);
      const insideWord = /^[a-z\d][*~]+[a-z\d]|[a-z\d][*~]+[a-z\d]$/i.test(around);
      return insideWord ? [text(mark), ...node.children, text(mark)] : undefined;
    }
    case "html":
      return inCell && /^<br ?\/?>$/i.test(node.value) ? [{ type: "break" }] : undefined;
    case "definition":
    case "footnoteDefinition":
      return [{ type: "paragraph", children: [text(written())] }];
    case "linkReference":
    case "imageReference":
    case "footnoteReference":
      return [text(written())];
    default:
      return undefined;
  }
}

/** A remark plugin that keeps every word and number of the source, as the messages of a run do. */
export function keepAsWritten() {
  function mend(parent: { children: RootContent[] }, source: string, inCell: boolean) {
    const settle = (node: RootContent): RootContent[] => {
      const others = asWritten(node, source, inCell);
      if (others) return others.flatMap(settle);
      if ("children" in node) mend(node, source, inCell || node.type === "tableCell");
      return [node];
    };
    parent.children = parent.children.flatMap(settle);
  }
  return (tree: Root, file: { toString(): string }) => mend(tree, file.toString(), false);
}
