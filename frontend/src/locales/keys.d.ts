import "i18next";

/** Types every key by the English strings. A new file of strings gets a line here. */
declare module "i18next" {
  interface CustomTypeOptions {
    defaultNS: "common";
    fallbackNS: "common";
    resources: {
      agents: typeof import("./en/agents.json");
      approvals: typeof import("./en/approvals.json");
      audit: typeof import("./en/audit.json");
      channels: typeof import("./en/channels.json");
      common: typeof import("./en/common.json");
      conversations: typeof import("./en/conversations.json");
      dashboards: typeof import("./en/dashboards.json");
      databases: typeof import("./en/databases.json");
      devices: typeof import("./en/devices.json");
      editor: typeof import("./en/editor.json");
      executions: typeof import("./en/executions.json");
      figures: typeof import("./en/figures.json");
      flows: typeof import("./en/flows.json");
      history: typeof import("./en/history.json");
      http: typeof import("./en/http.json");
      inbox: typeof import("./en/inbox.json");
      knowledge: typeof import("./en/knowledge.json");
      maintenance: typeof import("./en/maintenance.json");
      mcp: typeof import("./en/mcp.json");
      memory: typeof import("./en/memory.json");
      notifications: typeof import("./en/notifications.json");
      people: typeof import("./en/people.json");
      providers: typeof import("./en/providers.json");
      reader: typeof import("./en/reader.json");
      reasons: typeof import("./en/reasons.json");
      reports: typeof import("./en/reports.json");
      runs: typeof import("./en/runs.json");
      schedulerUsers: typeof import("./en/schedulerUsers.json");
      schedules: typeof import("./en/schedules.json");
      scripts: typeof import("./en/scripts.json");
      session: typeof import("./en/session.json");
      sharing: typeof import("./en/sharing.json");
      targets: typeof import("./en/targets.json");
      timeline: typeof import("./en/timeline.json");
      usage: typeof import("./en/usage.json");
      variables: typeof import("./en/variables.json");
      watches: typeof import("./en/watches.json");
    };
  }
}
