import { useMantineColorScheme } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { Spotlight, type SpotlightActionData, spotlight } from "@mantine/spotlight";
import { type Icon, IconClock, IconLanguage, IconPlus, IconSearch, IconSunMoon } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { useEffect, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { maySchedule, useViewer, visibleTo } from "@/api/viewer";
import { chooseLanguage, languages } from "@/lib/i18n";
import { keysOf } from "@/lib/search";
import { navigation, settingsPages } from "./pages";

const PaletteSchedules = graphql(`
  query PaletteSchedules($search: String, $language: String) {
    schedules(first: 6, filter: { search: $search }, order: UPDATED) {
      nodes { id name summary(language: $language) }
    }
  }
`);

interface Command {
  id: string;
  label: string;
  description?: string;
  icon: Icon;
  onClick(): void;
}

function actionOf({ icon: Glyph, ...command }: Command): SpotlightActionData {
  return { ...command, leftSection: <Glyph size={18} stroke={1.6} aria-hidden /> };
}

/** The pages that the user may open, and the switches for theme and language. */
function useCommands(): Command[] {
  const { t } = useTranslation();
  const viewer = useViewer();
  const navigate = useNavigate();
  const { toggleColorScheme } = useMantineColorScheme();

  const commands: Command[] = [];
  if (maySchedule(viewer)) {
    commands.push({
      id: "new",
      label: t("shell.newSchedule"),
      icon: IconPlus,
      onClick: () => navigate({ to: "/scheduler/new" }),
    });
  }
  for (const { to, label, icon } of visibleTo(viewer, navigation)) {
    commands.push({ id: to, label: t(label), icon, onClick: () => navigate({ to }) });
  }
  for (const { to, label, icon } of visibleTo(viewer, settingsPages)) {
    commands.push({ id: to, label: `${t("shell.settings")} › ${t(label)}`, icon, onClick: () => navigate({ to }) });
  }
  commands.push({ id: "theme", label: t("palette.theme"), icon: IconSunMoon, onClick: () => toggleColorScheme() });
  for (const code of keysOf(languages)) {
    commands.push({
      id: code,
      label: `${t("shell.language")} › ${languages[code]}`,
      icon: IconLanguage,
      onClick: () => chooseLanguage(code),
    });
  }
  return commands;
}

export default function CommandPalette({ onClose }: { onClose(): void }) {
  const { t, i18n } = useTranslation();
  const navigate = useNavigate();
  const [query, setQuery] = useState("");
  const [search] = useDebouncedValue(query.trim(), 150);
  const [{ data }] = useQuery({
    query: PaletteSchedules,
    variables: { search, language: i18n.language },
    pause: !search,
  });

  // The shell mounts the palette when it is wanted, so that its code is not in the first script.
  useEffect(() => {
    spotlight.open();
    return spotlight.close;
  }, []);

  const typed = query.trim().toLowerCase();
  const commands = useCommands().filter(({ label }) => label.toLowerCase().includes(typed));
  const found = search && data ? data.schedules.nodes : [];
  const schedules = found.map(({ id, name, summary }) => ({
    id,
    label: name,
    description: summary,
    icon: IconClock,
    onClick: () => navigate({ to: "/scheduler", search: { schedule: id } }),
  }));

  return (
    <Spotlight
      shortcut={null}
      onSpotlightClose={onClose}
      query={query}
      onQueryChange={setQuery}
      actions={[...commands, ...schedules].map(actionOf)}
      filter={(_, actions) => actions}
      nothingFound={t("palette.nothing")}
      scrollable
      maxHeight={420}
      attributes={{ content: { "aria-label": t("palette.open") } }}
      searchProps={{
        leftSection: <IconSearch size={18} aria-hidden />,
        placeholder: t("palette.placeholder"),
        "aria-label": t("palette.open"),
      }}
    />
  );
}
