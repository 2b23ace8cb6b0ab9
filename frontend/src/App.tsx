import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { createRouter, RouterProvider } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { Provider } from "urql";
import { client } from "@/api/client";
import { cssVariables, theme } from "@/app/theme";
import { blockInvalidSubmit } from "@/ui/blockInvalidSubmit";
import { ConfirmDialog } from "@/ui/ConfirmDialog";
import { Crashed, NotFound } from "@/ui/Fallbacks";
import { Loading } from "@/ui/QueryState";
import { routeTree } from "./routeTree.gen";

export const router = createRouter({
  routeTree,
  defaultPreload: "intent",
  defaultPendingComponent: () => <Loading />,
  defaultErrorComponent: Crashed,
  defaultNotFoundComponent: NotFound,
  scrollRestoration: true,
});

document.addEventListener("submit", blockInvalidSubmit, { capture: true });

declare module "@tanstack/react-router" {
  interface Register {
    router: typeof router;
  }
}

export function App() {
  // Waits for the shared strings, which the theme and plain functions read without a hook.
  useTranslation();
  return (
    <MantineProvider theme={theme} cssVariablesResolver={cssVariables} defaultColorScheme="auto">
      <Provider value={client}>
        <RouterProvider router={router} />
        <ConfirmDialog />
        {/* Over the header's empty middle, where it covers no button of a page or a dialog. */}
        <Notifications limit={3} position="top-center" containerWidth={360} />
      </Provider>
    </MantineProvider>
  );
}
