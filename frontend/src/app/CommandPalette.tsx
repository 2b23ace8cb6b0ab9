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
import { chooseLanguage, type Language, languages } from "@/lib/i18n";
import { navigation, settingsPages } from "./pages";

const PaletteSchedules = graphql(`
  query PaletteSchedules($search: String, $language: String) {
    schedules(first: 6, filter: { search: $search }, order: UPDATED) {
      nodes { id name summary(language: $language) }
    }
  }
`);

function action(
  id: string,
  label: string,
  Glyph: Icon,
  onClick: () => void,
  description?: string,
): SpotlightActionData {
  return { id, label, description, onClick, leftSection: <Glyph size={18} stroke={1.6} aria-hidden /> };
}

export default function CommandPalette({ onClose }: { onClose(): void }) {
  const { t, i18n } = useTranslation();
  const viewer = useViewer();
  const navigate = useNavigate();
  const { toggleColorScheme } = useMantineColorScheme();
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

  const commands = [
    ...(maySchedule(viewer)
      ? [action("new", t("shell.newSchedule"), IconPlus, () => navigate({ to: "/scheduler/new" }))]
      : []),
    ...visibleTo(viewer, navigation).map(({ to, label, icon }) => action(to, t(label), icon, () => navigate({ to }))),
    ...visibleTo(viewer, settingsPages).map(({ to, label, icon }) =>
      action(to, `${t("shell.settings")} › ${t(label)}`, icon, () => navigate({ to })),
    ),
    action("theme", t("palette.theme"), IconSunMoon, () => toggleColorScheme()),
    ...Object.entries(languages).map(([code, name]) =>
      action(code, `${t("shell.language")} › ${name}`, IconLanguage, () => chooseLanguage(code as Language)),
    ),
  ].filter(({ label }) => label?.toLowerCase().includes(query.trim().toLowerCase()));
  const schedules = (search ? (data?.schedules.nodes ?? []) : []).map(({ id, name, summary }) =>
    action(id, name, IconClock, () => navigate({ to: "/scheduler", search: { schedule: id } }), summary),
  );

  return (
    <Spotlight
      shortcut={null}
      onSpotlightClose={onClose}
      query={query}
      onQueryChange={setQuery}
      actions={[...commands, ...schedules]}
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
