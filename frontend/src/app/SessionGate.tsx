import { Center, Loader } from "@mantine/core";
import { type ReactNode, Suspense, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { type Viewer, ViewerContext, ViewerQuery } from "@/api/viewer";
import { slot } from "@/slots";
import { ErrorAlert } from "@/ui/QueryState";

/**
 * Shows the sign-in screen, at the address that was asked for, until there is a user. When the session ends later,
 * the page stays as it is under a dialog, so that nothing typed is lost.
 */
export function SessionGate({ children }: { children: ReactNode }) {
  const { t } = useTranslation();
  const [{ data, error }, retry] = useQuery({ query: ViewerQuery });
  const [viewer, setViewer] = useState<Viewer | null>(null);
  if (data?.viewer && data.viewer !== viewer) setViewer(data.viewer);
  const [session] = slot("session");

  if (viewer) {
    return (
      <ViewerContext key={viewer.id} value={viewer}>
        {children}
        <Suspense>{data && !data.viewer && session && <session.Expired />}</Suspense>
      </ViewerContext>
    );
  }
  if (data) return <Suspense>{session && <session.SignIn />}</Suspense>;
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
