import { Text } from "@mantine/core";
import { lazy, Suspense } from "react";
import type { Marks } from "./markdown/marks";

const MarkdownBody = lazy(() => import("./markdown/MarkdownBody"));

/** Text from a model or a person. HTML in it stays text, and an image from another origin becomes a link. */
export function Markdown({ children, marks }: { children: string; marks?: Marks }) {
  return (
    <Suspense
      fallback={
        <Text size="sm" style={{ whiteSpace: "pre-wrap" }}>
          {children}
        </Text>
      }
    >
      <MarkdownBody text={children} marks={marks} />
    </Suspense>
  );
}
