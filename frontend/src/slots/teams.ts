import {
  IconHistory,
  IconKey,
  IconLockAccess,
  IconSitemap,
  IconUser,
  IconUsers,
  IconUsersGroup,
} from "@tabler/icons-react";
import { lazy } from "react";
import type { Slots } from "./types";

const forAdmins = { group: "people", adminOnly: true } as const;

export const teams: Slots = {
  session: [
    {
      SignIn: lazy(() => import("@/features/session/SignInPage")),
      Expired: lazy(() => import("@/features/session/ExpiredDialog")),
    },
  ],
  header: [{ id: "account", order: 100, Component: lazy(() => import("@/features/session/AccountMenu")) }],
  settings: [
    { to: "/settings/profile", label: "teams.profile", icon: IconUser, group: "account", order: 10 },
    { to: "/settings/tokens", label: "teams.tokens", icon: IconKey, group: "account", order: 20 },
    { to: "/settings/users", label: "teams.users", icon: IconUsers, ...forAdmins },
    { to: "/settings/groups", label: "teams.groups", icon: IconUsersGroup, ...forAdmins },
    { to: "/settings/units", label: "teams.units", icon: IconSitemap, ...forAdmins },
    { to: "/settings/permissions", label: "teams.permissions", icon: IconLockAccess, ...forAdmins },
    { to: "/settings/audit", label: "teams.audit", icon: IconHistory, ...forAdmins },
  ],
  scheduleActions: [{ id: "sharing", Component: lazy(() => import("@/features/sharing/ScheduleActions")) }],
  scheduleSections: [{ id: "people", order: 5, Component: lazy(() => import("@/features/sharing/ScheduleNotices")) }],
  scheduleTabs: [
    {
      id: "versions",
      label: "teams.versions",
      order: 80,
      Component: lazy(() => import("@/features/audit/VersionsTab")),
    },
  ],
  runSections: [{ id: "private", order: 5, Component: lazy(() => import("@/features/sharing/PrivateRunNotice")) }],
};
