import { IconBooks, IconDatabase, IconPlug } from "@tabler/icons-react";
import { lazy } from "react";
import type { Slots } from "./types";

export const data: Slots = {
  navigation: [
    { to: "/databases", label: "data.databases", icon: IconDatabase, group: "sources", order: 10 },
    { to: "/knowledge", label: "data.knowledge", icon: IconBooks, group: "sources", order: 20 },
    { to: "/mcp-servers", label: "data.mcp", icon: IconPlug, group: "sources", order: 30 },
  ],
  editorSections: [
    {
      id: "documents",
      place: "target",
      order: 40,
      targets: ["AGENT"],
      fields: ["documentIds"],
      Component: lazy(() => import("@/features/knowledge/AttachmentsField")),
    },
  ],
  scheduleSections: [
    { id: "documents", targets: ["AGENT"], Component: lazy(() => import("@/features/knowledge/Attachments")) },
  ],
  scheduleTabs: [
    {
      id: "memory",
      label: "data.memory",
      order: 40,
      targets: ["AGENT"],
      Component: lazy(() => import("@/features/memory/MemoryTab")),
    },
  ],
};
