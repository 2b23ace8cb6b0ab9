import {
  type Icon,
  IconActivity,
  IconBarrierBlock,
  IconBellCog,
  IconBooks,
  IconCalendarTime,
  IconChartBar,
  IconCoins,
  IconCpu,
  IconDatabase,
  IconDeviceDesktop,
  IconHistory,
  IconInbox,
  IconKey,
  IconLayoutDashboard,
  IconListNumbers,
  IconLockAccess,
  IconPlug,
  IconRobot,
  IconSend,
  IconSitemap,
  IconTerminal2,
  IconUser,
  IconUserCog,
  IconUsers,
  IconUsersGroup,
  IconVariable,
} from "@tabler/icons-react";
import type { LinkProps } from "@tanstack/react-router";
import type { ParseKeys } from "i18next";

interface PageLink<Group> {
  to: NonNullable<LinkProps["to"]>;
  label: ParseKeys;
  icon: Icon;
  group: Group;
  adminOnly?: boolean;
}

export const navigation: PageLink<"main" | "build" | "sources" | "machines">[] = [
  { to: "/scheduler", label: "page.schedules", icon: IconCalendarTime, group: "main" },
  { to: "/runs", label: "page.runs", icon: IconActivity, group: "main" },
  { to: "/inbox", label: "page.inbox", icon: IconInbox, group: "main" },
  { to: "/usage", label: "page.usage", icon: IconChartBar, group: "main" },
  { to: "/agents", label: "page.agents", icon: IconRobot, group: "build" },
  { to: "/flows", label: "page.flows", icon: IconSitemap, group: "build" },
  { to: "/dashboards", label: "page.dashboards", icon: IconLayoutDashboard, group: "build" },
  { to: "/databases", label: "page.databases", icon: IconDatabase, group: "sources" },
  { to: "/knowledge", label: "page.knowledge", icon: IconBooks, group: "sources" },
  { to: "/mcp-servers", label: "page.mcp", icon: IconPlug, group: "sources" },
  { to: "/variables", label: "page.variables", icon: IconVariable, group: "sources" },
  { to: "/scripts", label: "page.scripts", icon: IconTerminal2, group: "machines" },
  { to: "/devices", label: "page.devices", icon: IconDeviceDesktop, group: "machines" },
  { to: "/queue", label: "page.queue", icon: IconListNumbers, group: "machines" },
  { to: "/scheduler-users", label: "page.schedulerUsers", icon: IconUserCog, group: "machines" },
];

export const settingsPages: PageLink<"account" | "connections" | "people" | "installation">[] = [
  { to: "/settings/profile", label: "page.profile", icon: IconUser, group: "account" },
  { to: "/settings/tokens", label: "page.tokens", icon: IconKey, group: "account" },
  { to: "/settings/alerts", label: "page.alerts", icon: IconBellCog, group: "account" },
  { to: "/settings/providers", label: "page.providers", icon: IconCpu, group: "connections", adminOnly: true },
  { to: "/settings/channels", label: "page.channels", icon: IconSend, group: "connections", adminOnly: true },
  { to: "/settings/users", label: "page.users", icon: IconUsers, group: "people", adminOnly: true },
  { to: "/settings/groups", label: "page.groups", icon: IconUsersGroup, group: "people", adminOnly: true },
  { to: "/settings/units", label: "page.units", icon: IconSitemap, group: "people", adminOnly: true },
  { to: "/settings/permissions", label: "page.permissions", icon: IconLockAccess, group: "people", adminOnly: true },
  { to: "/settings/audit", label: "page.audit", icon: IconHistory, group: "people", adminOnly: true },
  {
    to: "/settings/maintenance",
    label: "page.maintenance",
    icon: IconBarrierBlock,
    group: "installation",
    adminOnly: true,
  },
  { to: "/settings/budgets", label: "page.budgets", icon: IconCoins, group: "installation", adminOnly: true },
  {
    to: "/settings/devices",
    label: "page.deviceSettings",
    icon: IconDeviceDesktop,
    group: "installation",
    adminOnly: true,
  },
];
