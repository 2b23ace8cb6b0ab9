import "@fontsource-variable/inter/wght.css";
import "@mantine/core/styles.css";
import "@mantine/charts/styles.css";
import "@mantine/notifications/styles.css";
import "@mantine/spotlight/styles.css";
import "./app/global.css";
import { StrictMode, Suspense } from "react";
import { createRoot } from "react-dom/client";
import { App, router } from "./App";
import { stringsReady } from "./lib/i18n";

// React holds back whatever has suspended for 300 ms, so the first render starts only when it need not suspend.
void Promise.all([stringsReady, router.load()]).finally(() => {
  const root = document.getElementById("root");
  if (root) {
    createRoot(root).render(
      <StrictMode>
        <Suspense>
          <App />
        </Suspense>
      </StrictMode>,
    );
  }
});
