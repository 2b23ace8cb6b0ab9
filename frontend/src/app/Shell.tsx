import { Burger, Group, Kbd, Text, UnstyledButton } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { Outlet } from "@tanstack/react-router";
import { lazy, Suspense, useState } from "react";
import { useTranslation } from "react-i18next";
import { Preferences } from "@/ui/Preferences";
import { Loading } from "@/ui/QueryState";
import { Navigation } from "./Navigation";
import { OfflineNotice } from "./OfflineNotice";
import classes from "./Shell.module.css";

const CommandPalette = lazy(() => import("./CommandPalette"));
const InboxBell = lazy(() => import("@/features/inbox/InboxBell"));
const AccountMenu = lazy(() => import("@/features/session/AccountMenu"));

export function Shell() {
  const { t } = useTranslation();
  const [menuOpen, setMenuOpen] = useState(false);
  const [paletteOpen, setPaletteOpen] = useState(false);
  useHotkeys([["mod+K", () => setPaletteOpen((open) => !open)]], []);

  return (
    <div className={classes.shell}>
      <a href="#main" className={classes.skip}>
        {t("shell.skip")}
      </a>
      <nav className={classes.navbar} data-open={menuOpen || undefined} aria-label={t("shell.navigation")}>
        <Navigation onLeave={() => setMenuOpen(false)} />
      </nav>
      <header className={classes.header}>
        <Group h="100%" px={{ base: "sm", sm: "lg" }} gap="xs" wrap="nowrap">
          <Burger
            opened={menuOpen}
            onClick={() => setMenuOpen(true)}
            hiddenFrom="md"
            size="sm"
            aria-label={t("shell.menu")}
          />
          <UnstyledButton
            className={classes.search}
            onClick={() => setPaletteOpen(true)}
            aria-keyshortcuts="Control+K Meta+K"
          >
            <IconSearch size={16} aria-hidden />
            <Text span size="sm" truncate flex={1}>
              {t("palette.open")}
            </Text>
            <Kbd size="xs" visibleFrom="sm" aria-hidden>
              {navigator.userAgent.includes("Mac") ? "⌘ K" : "Ctrl K"}
            </Kbd>
          </UnstyledButton>
          <Group gap={6} ml="auto" wrap="nowrap">
            <Preferences />
            <Suspense>
              <InboxBell />
            </Suspense>
            <Suspense>
              <AccountMenu />
            </Suspense>
          </Group>
        </Group>
      </header>
      <main id="main" tabIndex={-1} className={classes.main}>
        <OfflineNotice />
        <Suspense fallback={<Loading />}>
          <Outlet />
        </Suspense>
      </main>
      <Suspense>{paletteOpen && <CommandPalette onClose={() => setPaletteOpen(false)} />}</Suspense>
    </div>
  );
}
