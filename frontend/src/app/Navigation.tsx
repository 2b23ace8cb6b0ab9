import { Box, CloseButton, Group, Text } from "@mantine/core";
import { IconSettings } from "@tabler/icons-react";
import { Link } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { useViewer, visibleTo } from "@/api/viewer";
import { RecentSchedules } from "@/features/schedules/RecentSchedules";
import { Logo } from "@/ui/Logo";
import { navigation } from "./pages";
import classes from "./Shell.module.css";

const groups = ["main", "build", "sources", "machines"] as const;

/** `onLeave` closes the menu, which covers the page on a narrow screen. */
export function Navigation({ onLeave }: { onLeave(): void }) {
  const { t } = useTranslation();
  const entries = visibleTo(useViewer(), navigation);
  return (
    <>
      <Group h={52} px="md" justify="space-between" flex="none">
        <Link to="/scheduler" className={classes.brand} onClick={onLeave} activeProps={{}}>
          <Logo size={26} />
        </Link>
        <CloseButton hiddenFrom="md" c="inherit" variant="transparent" onClick={onLeave} />
      </Group>
      <Box className={classes.links}>
        {groups.map((group) => {
          const members = entries.filter((entry) => entry.group === group);
          if (members.length === 0) return null;
          return (
            <div key={group}>
              {group !== "main" && <Text className={classes.heading}>{t(`shell.group.${group}`)}</Text>}
              {members.map(({ to, label, icon: Glyph }) => (
                <Link
                  key={label}
                  to={to}
                  className={classes.link}
                  onClick={onLeave}
                  activeOptions={{ includeSearch: false }}
                >
                  <Glyph size={18} stroke={1.6} aria-hidden />
                  {t(label)}
                </Link>
              ))}
            </div>
          );
        })}
        <RecentSchedules classes={classes} onLeave={onLeave} />
      </Box>
      <Box p="xs" className={classes.footer}>
        <Link to="/settings" className={classes.link} onClick={onLeave}>
          <IconSettings size={18} stroke={1.6} aria-hidden />
          {t("shell.settings")}
        </Link>
      </Box>
    </>
  );
}
