/** The line with which an agent says where a chart belongs. internal/document/weave.go puts the chart there. */
const chartLine = /^ {0,3}!\[.*\]\(chart\)\s*$/;

/** Drops those lines, for a text that is shown without its charts. */
export function withoutChartLines(markdown: string): string {
  if (!markdown.includes("](chart)")) return markdown;
  const kept: string[] = [];
  let inCode = false;
  for (const line of markdown.split("\n")) {
    if (line.trimStart().startsWith("```")) inCode = !inCode;
    if (inCode || !chartLine.test(line)) kept.push(line);
  }
  return kept.join("\n");
}

/** Drops the last line of a text that is still being written, if it may become a chart's line. */
export function withoutBegunChartLine(markdown: string): string {
  const start = markdown.lastIndexOf("\n") + 1;
  const mayBecomeOne = /^ {0,3}!($|\[)/.test(markdown.slice(start));
  return mayBecomeOne ? markdown.slice(0, start) : markdown;
}
