import { Text } from "@mantine/core";
import { lazy, Suspense } from "react";

const MarkdownBody = lazy(() => import("./MarkdownBody"));

/** Text from a model or a person. HTML in it stays text, and an image from another origin becomes a link. */
export function Markdown({ children }: { children: string }) {
  return (
    <Suspense
      fallback={
        <Text size="sm" style={{ whiteSpace: "pre-wrap" }}>
          {children}
        </Text>
      }
    >
      <MarkdownBody text={children} />
    </Suspense>
  );
}
