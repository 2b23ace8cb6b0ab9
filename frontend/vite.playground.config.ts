import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

// GraphiQL and its editor are larger than the whole app, so they are built apart, into the same folder.
export default defineConfig({
  cacheDir: ".cache/vite-playground",
  plugins: [react()],
  worker: { format: "es" },
  build: {
    emptyOutDir: false,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 5000,
    rolldownOptions: { input: "playground.html", checks: { moduleLevelDirective: false } },
  },
});
