import { Drawer, Stack, Tabs } from "@mantine/core";
import { IconSearchOff } from "@tabler/icons-react";
import { type KeyboardEvent, lazy, Suspense, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged, ScheduleChanged } from "@/api/changes";
import { useLiveRefresh } from "@/api/live";
import { RunHistory } from "@/features/runs/RunHistory";
import { does } from "@/screens/targetKinds";
import { EmptyState } from "@/ui/EmptyState";
import { Loading, QueryState } from "@/ui/QueryState";
import { Overview } from "./Overview";
import { PaneHead } from "./PaneHead";
import { type Detail, ScheduleDetail } from "./queries";

const Trends = lazy(() => import("@/features/history/Trends"));
const MemoryTab = lazy(() => import("@/features/memory/MemoryTab"));
const VersionsTab = lazy(() => import("@/features/audit/VersionsTab"));

interface SchedulePaneProps {
  id: string;
  tab?: string;
  onTab(tab: string | undefined): void;
  onClose(): void;
}

export default function SchedulePane({ id, tab, onTab, onClose }: SchedulePaneProps) {
  const { t, i18n } = useTranslation("schedules");
  const query = useQuery({ query: ScheduleDetail, variables: { id, language: i18n.language } });
  useLiveRefresh(ScheduleChanged, {}, ScheduleDetail);
  useLiveRefresh(RunChanged, { scheduleId: id }, ScheduleDetail);
  const schedule = query[0].data?.schedule;
  // The pane is unmounted rather than closed, so Mantine's own return of the focus never happens.
  const [opener] = useState(document.activeElement);

  function close() {
    onClose();
    if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
  }

  // Escape in a dialog or menu that was opened from the pane closes only that.
  function onKeyDown({ key, target, currentTarget }: KeyboardEvent) {
    const own =
      target instanceof HTMLElement &&
      currentTarget.contains(target) &&
      target.dataset.mantineStopPropagation !== "true";
    if (key === "Escape" && own) close();
  }

  return (
    <Drawer
      opened
      size={780}
      padding="lg"
      onClose={close}
      closeOnEscape={false}
      onKeyDown={onKeyDown}
      overlayProps={{ backgroundOpacity: 0.25 }}
      title={schedule?.name ?? t("column.schedule")}
      styles={{
        title: { fontSize: "1.25rem", fontWeight: 620, lineHeight: 1.3, overflowWrap: "anywhere" },
        header: { paddingBottom: 6 },
      }}
    >
      <Suspense fallback={<Loading />}>
        <QueryState query={query}>
          {({ schedule }) =>
            schedule ? (
              <Stack gap="md">
                <PaneHead schedule={schedule} onDeleted={close} />
                <PaneTabs schedule={schedule} tab={tab} onTab={onTab} />
              </Stack>
            ) : (
              <EmptyState
                plain
                icon={IconSearchOff}
                title={t("notFound.title")}
                description={t("notFound.description")}
              />
            )
          }
        </QueryState>
      </Suspense>
    </Drawer>
  );
}

function PaneTabs({ schedule, tab, onTab }: { schedule: Detail } & Pick<SchedulePaneProps, "tab" | "onTab">) {
  const { t } = useTranslation("schedules");
  const tabs = [
    "overview",
    "history",
    "trends",
    ...(does(schedule.target.kind, "tools") ? (["memory"] as const) : []),
    "versions",
  ] as const;
  const current = tabs.find((id) => id === tab) ?? "overview";
  return (
    <Tabs
      value={current}
      onChange={(value) => onTab(value && value !== "overview" ? value : undefined)}
      keepMounted={false}
    >
      <Tabs.List mb="md">
        {tabs.map((id) => (
          <Tabs.Tab key={id} value={id}>
            {t(`tab.${id}`)}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value="overview">
        <Overview schedule={schedule} onHistory={() => onTab("history")} />
      </Tabs.Panel>
      <Tabs.Panel value="history">
        <RunHistory schedule={schedule} />
      </Tabs.Panel>
      <Tabs.Panel value="trends">
        <Suspense fallback={<Loading />}>
          <Trends schedule={schedule} />
        </Suspense>
      </Tabs.Panel>
      <Tabs.Panel value="memory">
        <Suspense fallback={<Loading />}>
          <MemoryTab schedule={schedule} />
        </Suspense>
      </Tabs.Panel>
      <Tabs.Panel value="versions">
        <Suspense fallback={<Loading />}>
          <VersionsTab schedule={schedule} />
        </Suspense>
      </Tabs.Panel>
    </Tabs>
  );
}
