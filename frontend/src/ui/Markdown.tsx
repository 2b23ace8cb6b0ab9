import { Text } from "@mantine/core";
import { Fragment, lazy, Suspense } from "react";
import { withoutChartLines } from "./markdown/chartLines";
import { type Marks, markPlainText } from "./markdown/marks";

const MarkdownBody = lazy(() => import("./markdown/MarkdownBody"));

/** Text from a model or a person. HTML in it stays text, and an image from another origin becomes a link. */
export function Markdown({ children, marks }: { children: string; marks?: Marks }) {
  const text = withoutChartLines(children);
  return (
    <Suspense
      fallback={
        <Text size="sm" style={{ whiteSpace: "pre-wrap" }}>
          {text}
        </Text>
      }
    >
      <MarkdownBody text={text} marks={marks} />
    </Suspense>
  );
}

/** Text that is not Markdown, such as a title, with its marks. */
export function MarkedText({ children, marks }: { children: string; marks?: Marks }) {
  if (!marks) return children;
  return markPlainText(children, marks).map((part, place) => <Fragment key={place}>{part}</Fragment>);
}
