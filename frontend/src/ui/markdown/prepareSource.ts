import { withoutTerminalCodes } from "@/lib/terminal";

/** The line under a table's header, such as `|---|:-:|`. */
const tableRule = /^[>\s]*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?\s*)?\s*$|^[>\s]*\|\s*:?-+:?\s*$/;

/** The positions of the pipes that stand between two cells of a row. */
function separators(row: string) {
  const first = row.search(/[^>\s]/);
  const last = row.trimEnd().length - 1;
  return [...row.matchAll(/(?<!\\)\|/g)].map(({ index }) => index).filter((at) => at > first && at < last);
}

function hasExtraCells(row: string, columns: number): boolean {
  return separators(row).length >= columns;
}

/** In a row with too many cells, a pipe inside `code` was meant as text. */
function escapePipesInCode(row: string, columns: number): string {
  if (!hasExtraCells(row, columns)) return row;
  return row.replace(/``.+?``|`[^`]+`/g, (code) => code.replace(/\\?\|/g, "\\|"));
}

/** Markdown drops the cells that a row has too many. This makes them part of its last cell. */
function joinExtraCells(row: string, columns: number): string {
  const extra = separators(row).slice(columns - 1);
  return row.replace(/\|/g, (pipe, at: number) => (extra.includes(at) ? "\\|" : pipe));
}

/** Drops colour codes, and escapes the pipes that would cost a table's row its last cells. */
export function prepareSource(source: string): string {
  const lines = withoutTerminalCodes(source).split(/\r?\n/);
  let inCodeBlock = false;
  /** Zero outside a table. */
  let columns = 0;
  for (const [index, line] of lines.entries()) {
    const isFence = /^[>\s]*(```|~~~)/.test(line);
    const isBlank = /^[>\s]*$/.test(line);
    if (isFence) inCodeBlock = !inCodeBlock;

    if (isFence || isBlank || inCodeBlock) {
      columns = 0;
    } else if (columns > 0) {
      lines[index] = joinExtraCells(escapePipesInCode(line, columns), columns);
    } else if (index > 0 && tableRule.test(line)) {
      columns = separators(line).length + 1;
      const header = lines[index - 1] ?? "";
      lines[index - 1] = escapePipesInCode(header, columns);
    }
  }
  return lines.join("\n");
}
