import { useDebouncedValue } from "@mantine/hooks";
import { useMemo } from "react";
import { useQuery } from "urql";
import { graphql, type Schema } from "@/api/graphql";
import { fieldErrors } from "@/lib/errors";
import { RenderedMessageFields } from "./MessageView";

const PreviewNotification = graphql(
  `query PreviewNotification($input: NotificationPreviewInput!) { previewNotification(input: $input) { ...RenderedMessageFields } }`,
  [RenderedMessageFields],
);

type PreviewInput = Schema<"NotificationPreviewInput">;

/** What all previews of one schedule share. */
export type PreviewContext = Omit<PreviewInput, "kind" | "subject" | "message" | "failed">;

/** Renders a draft on the server, by the code that sends it, once typing pauses. */
export function usePreview(input: PreviewInput) {
  const [settled] = useDebouncedValue(JSON.stringify(input), 250);
  const variables: { input: PreviewInput } = useMemo(() => ({ input: JSON.parse(settled) }), [settled]);
  const [{ data, error }] = useQuery({ query: PreviewNotification, variables });
  return { message: error ? undefined : data?.previewNotification, errors: fieldErrors(error) };
}
