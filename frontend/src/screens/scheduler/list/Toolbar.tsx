import { Badge, Button, Group, Popover, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconFilter, IconList, IconSearch, IconX } from "@tabler/icons-react";
import { lazy, Suspense, useState } from "react";
import { useTranslation } from "react-i18next";
import { Loading } from "@/ui/QueryState";
import { isFiltered, noFilters } from "../search";
import { useSchedulerSearch } from "../useSchedulerSearch";
import { timelineViews } from "../views";
import classes from "./list.module.css";

const Filters = lazy(() => import("./Filters"));

export function Toolbar() {
  const { t } = useTranslation("schedules");
  const [search, change] = useSchedulerSearch();
  const chosen = search.only
    ? 0
    : [search.state, search.source, search.owner, search.tag, search.infrastructure].filter(Boolean).length;
  const views = [
    { id: undefined, name: t("list"), icon: IconList },
    ...timelineViews.map(({ id, label, icon }) => ({ id, name: t(label), icon })),
  ];
  const current = views.find(({ id }) => id === search.view)?.id;

  return (
    <Group gap="xs">
      <SearchField
        value={search.only ? "" : (search.q ?? "")}
        onChange={(q) => change({ q: q || undefined, only: undefined }, true)}
      />
      <Popover position="bottom-start" width={300} shadow="md" trapFocus returnFocus>
        <Popover.Target>
          <Button
            variant="default"
            leftSection={<IconFilter size={16} aria-hidden />}
            rightSection={chosen > 0 && <Badge>{chosen}</Badge>}
          >
            {t("filter.button")}
          </Button>
        </Popover.Target>
        <Popover.Dropdown>
          <Suspense fallback={<Loading />}>
            <Filters />
          </Suspense>
        </Popover.Dropdown>
      </Popover>
      {search.only ? (
        <Button
          variant="light"
          rightSection={<IconX size={14} aria-hidden />}
          onClick={() => change({ only: undefined })}
        >
          {t("filter.only", { name: t(`health.${search.only}.name`) })}
        </Button>
      ) : (
        isFiltered(search) && (
          <Button variant="subtle" onClick={() => change(noFilters)}>
            {t("filter.clear")}
          </Button>
        )
      )}
      <fieldset className={classes.views} aria-label={t("view")}>
        {views.map(({ id, name, icon: Glyph }) => (
          <button key={name} type="button" aria-pressed={id === current} onClick={() => change({ view: id })}>
            <Glyph size={16} stroke={1.7} aria-hidden />
            {name}
          </button>
        ))}
      </fieldset>
    </Group>
  );
}

/** Shows what is being typed until it has reached the URL, and the URL's value otherwise. */
function SearchField({ value, onChange }: { value: string; onChange(text: string): Promise<void> }) {
  const { t } = useTranslation("schedules");
  const [typed, setTyped] = useState<string | null>(null);
  const send = useDebouncedCallback(async (text: string) => {
    await onChange(text);
    setTyped((latest) => (latest === text ? null : latest));
  }, 200);
  return (
    <TextInput
      type="search"
      flex="1 1 160px"
      maw={360}
      aria-label={t("filter.search")}
      placeholder={t("filter.searchHint")}
      leftSection={<IconSearch size={16} aria-hidden />}
      value={typed ?? value}
      onChange={({ currentTarget: { value } }) => {
        setTyped(value);
        send(value);
      }}
    />
  );
}
