import { Box, NativeSelect, NavLink, Text } from "@mantine/core";
import { Link, Navigate, Outlet, useLocation, useNavigate } from "@tanstack/react-router";
import { Suspense } from "react";
import { useTranslation } from "react-i18next";
import { useViewer, visibleTo } from "@/api/viewer";
import { Loading } from "@/ui/QueryState";
import { settingsPages } from "./pages";
import classes from "./Shell.module.css";

const groupNames = ["account", "connections", "people", "installation"] as const;

function useSettingsGroups() {
  const entries = visibleTo(useViewer(), settingsPages);
  return groupNames
    .map((name) => ({ name, entries: entries.filter((entry) => entry.group === name) }))
    .filter((group) => group.entries.length > 0);
}

export function SettingsLayout() {
  const { t } = useTranslation();
  const groups = useSettingsGroups();
  const navigate = useNavigate();
  const path = useLocation({ select: (location) => location.pathname });
  const current = groups.flatMap((group) => group.entries).find((entry) => path.startsWith(entry.to));
  return (
    <div className={classes.settings}>
      <Box component="nav" aria-label={t("shell.settings")} visibleFrom="sm">
        {groups.map(({ name, entries }) => (
          <Box key={name} mb="sm">
            <Text size="xs" c="dimmed" fw={550} px="sm" py={4}>
              {t(`shell.group.${name}`)}
            </Text>
            {entries.map((entry) => (
              <NavLink
                key={entry.label}
                renderRoot={(props) => <Link {...props} to={entry.to} />}
                active={entry === current}
                label={t(entry.label)}
                leftSection={<entry.icon size={17} stroke={1.6} aria-hidden />}
                py={5}
                bdrs="md"
              />
            ))}
          </Box>
        ))}
      </Box>
      <NativeSelect
        hiddenFrom="sm"
        aria-label={t("shell.settings")}
        value={current?.to}
        onChange={(event) => navigate({ href: event.currentTarget.value })}
        data={groups.map(({ name, entries }) => ({
          group: t(`shell.group.${name}`),
          items: entries.map(({ to, label }) => ({ value: to, label: t(label) })),
        }))}
      />
      <Box flex={1} miw={0}>
        <Suspense fallback={<Loading />}>
          <Outlet />
        </Suspense>
      </Box>
    </div>
  );
}

export function FirstSettingsPage() {
  const first = useSettingsGroups()[0]?.entries[0];
  return <Navigate to={first?.to ?? "/scheduler"} replace />;
}
