import type { List, Nodes, Root, RootContent } from "mdast";
import { withoutTerminalCodes } from "@/lib/terminal";

const tableRule = /^[>\s]*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?\s*)?\s*$|^[>\s]*\|\s*:?-+:?\s*$/;

/** Where a row's pipes stand between two cells. */
function separators(row: string) {
  const first = row.search(/[^>\s]/);
  const last = row.trimEnd().length - 1;
  return [...row.matchAll(/(?<!\\)\|/g)].map(({ index }) => index).filter((at) => at > first && at < last);
}

/** Takes the pipes in code for text, and then, with `join`, those after the start of the last cell. */
function mendRow(row: string, columns: number, join: boolean) {
  if (separators(row).length < columns) return row;
  const mended = row.replace(/``.+?``|`[^`]+`/g, (code) => code.replace(/\\?\|/g, "\\|"));
  const extra = join ? separators(mended).slice(columns - 1) : [];
  return mended.replace(/\|/g, (pipe, at: number) => (extra.includes(at) ? "\\|" : pipe));
}

/** Drops colour codes, and escapes the pipes that would cost a table's row its last cells. */
export function mendSource(source: string): string {
  const lines = withoutTerminalCodes(source).split(/\r?\n/);
  let columns = 0;
  let fenced = false;
  lines.forEach((line, i) => {
    if (/^[>\s]*(```|~~~)/.test(line)) [columns, fenced] = [0, !fenced];
    else if (fenced || /^[>\s]*$/.test(line)) columns = 0;
    else if (columns > 0) lines[i] = mendRow(line, columns, true);
    else if (i > 0 && tableRule.test(line)) {
      columns = separators(line).length + 1;
      lines[i - 1] = mendRow(lines[i - 1] ?? "", columns, false);
    }
  });
  return lines.join("\n");
}

const text = (value: string) => ({ type: "text" as const, value });
const start = (node: Nodes) => node.position?.start.offset ?? 0;
const end = (node: Nodes) => node.position?.end.offset ?? 0;

/** A list whose numbers do not count on, as dates do not, becomes paragraphs that start with them. */
function unlisted(list: List, source: string, lead: string): RootContent[] | undefined {
  const numbers = list.children.map((item) => /\d+[.)]/.exec(source.slice(start(item), start(item) + 14))?.[0] ?? "");
  const first = list.start ?? 1;
  const counts = list.children.every(
    ({ children: [inner] }, i) =>
      numbers[i]?.slice(0, -1) === String(first + i) && !(inner?.type === "list" && inner.ordered),
  );
  if (counts && !lead && (first === 1 || numbers.length > 1)) return undefined;
  return list.children.flatMap(({ children }, i): RootContent[] => {
    const [inner, ...rest] = children;
    const number = `${i === 0 ? lead : ""}${numbers[i]} `;
    if (inner?.type === "list" && inner.ordered) return [...(unlisted(inner, source, number) ?? []), ...rest];
    if (inner?.type === "paragraph") return [{ ...inner, children: [text(number), ...inner.children] }, ...rest];
    return [{ type: "paragraph", children: [text(number)] }, ...children];
  });
}

function asWritten(node: RootContent, source: string, inCell: boolean): RootContent[] | undefined {
  const written = () => source.slice(start(node), end(node));
  switch (node.type) {
    case "list":
      return node.ordered ? unlisted(node, source, "") : undefined;
    case "emphasis":
    case "strong":
    case "delete": {
      // 3*4*5 is arithmetic.
      const around = source.slice(Math.max(start(node) - 1, 0), end(node) + 1);
      const mark = written().slice(0, node.type === "emphasis" ? 1 : 2);
      return /^[a-z\d][*~]+[a-z\d]|[a-z\d][*~]+[a-z\d]$/i.test(around)
        ? [text(mark), ...node.children, text(mark)]
        : undefined;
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
