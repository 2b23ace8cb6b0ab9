import { Code } from "@mantine/core";

/** Output, JSON or a log, as it is. Long text scrolls, by keyboard too. */
export function CodeBlock({ children, maxHeight = 360 }: { children: string; maxHeight?: number }) {
  return (
    <Code block tabIndex={0} mah={maxHeight} style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
      {children}
    </Code>
  );
}
