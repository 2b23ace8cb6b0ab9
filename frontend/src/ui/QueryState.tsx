import { Alert, Button, Skeleton, Stack, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import type { CombinedError, UseQueryExecute } from "urql";
import { errorMessage } from "@/lib/errors";
import { errorTitle } from "./notify";

interface QueryStateProps<Data> {
  /** What `useQuery` returned. */
  query: readonly [{ data?: Data; error?: CombinedError }, UseQueryExecute];
  skeleton?: ReactNode;
  children: (data: Data) => ReactNode;
}

/** Shows a skeleton until there is data, and an error with Retry when there is none to show. */
export function QueryState<Data>({ query: [{ data, error }, retry], skeleton, children }: QueryStateProps<Data>) {
  if (data) return children(data);
  if (error) return <ErrorAlert error={error} onRetry={() => retry({ requestPolicy: "network-only" })} />;
  return skeleton ?? <Loading />;
}

export function Loading({ rows = 3 }: { rows?: number }) {
  const { t } = useTranslation();
  return (
    <Stack gap="xs" role="status" aria-busy aria-label={t("loading")}>
      {Array.from({ length: rows }, (_, row) => row).map((row) => (
        <Skeleton key={row} height={44} opacity={1 - row / (rows + 1)} />
      ))}
    </Stack>
  );
}

export function ErrorAlert({ error, onRetry }: { error: CombinedError; onRetry?: () => void }) {
  const { t } = useTranslation();
  return (
    <Alert color="red" icon={<IconAlertTriangle aria-hidden />} title={errorTitle(error)}>
      <Text size="sm">{errorMessage(error) || t("error.tryAgain")}</Text>
      {onRetry && (
        <Button variant="default" size="xs" mt="xs" onClick={onRetry}>
          {t("retry")}
        </Button>
      )}
    </Alert>
  );
}
