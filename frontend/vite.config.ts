import { tanstackRouter } from "@tanstack/router-plugin/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const server = process.env.BELFRY_URL ?? "http://127.0.0.1:8080";

export default defineConfig({
  cacheDir: ".cache/vite",
  plugins: [tanstackRouter(), react()],
  resolve: { tsconfigPaths: true },
  build: {
    // For older browsers, `light-dark()` would be rewritten to variables that nothing sets.
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    reportCompressedSize: false,
    chunkSizeWarningLimit: 700,
    rolldownOptions: {
      // Without it, every build parses all 6,000 icons.
      experimental: { lazyBarrel: true },
      checks: { largeBarrelModules: false },
    },
  },
  // The Host header is kept, so that the server sees requests from its own origin.
  server: {
    proxy: {
      "^/(graphql|auth|files|hooks|mcp|uploads|documents)([/?]|$)": { target: server, ws: true, changeOrigin: false },
    },
  },
});
