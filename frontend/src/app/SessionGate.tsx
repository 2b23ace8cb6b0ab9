import { Center, Loader } from "@mantine/core";
import { lazy, type ReactNode, Suspense, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { type Viewer, ViewerContext, ViewerQuery } from "@/api/viewer";
import { ErrorAlert } from "@/ui/QueryState";

const SignInPage = lazy(() => import("@/features/session/SignInPage"));
const ExpiredDialog = lazy(() => import("@/features/session/ExpiredDialog"));

/**
 * Shows the sign-in screen, at the address that was asked for, until there is a user. When the session ends later,
 * the page stays as it is under a dialog, so that nothing typed is lost.
 */
export function SessionGate({ children }: { children: ReactNode }) {
  const { t } = useTranslation();
  const [{ data, error }, retry] = useQuery({ query: ViewerQuery });
  const [viewer, setViewer] = useState<Viewer | null>(null);
  if (data?.viewer && data.viewer !== viewer) setViewer(data.viewer);

  if (viewer) {
    return (
      <ViewerContext key={viewer.id} value={viewer}>
        {children}
        <Suspense>{data && !data.viewer && <ExpiredDialog />}</Suspense>
      </ViewerContext>
    );
  }
  if (data)
    return (
      <Suspense>
        <SignInPage />
      </Suspense>
    );
  return (
    <Center h="100dvh">
      {error ? (
        <ErrorAlert error={error} onRetry={() => retry()} />
      ) : (
        <Loader role="status" aria-label={t("loading")} />
      )}
    </Center>
  );
}
