import { Tooltip } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql, type ResultOf } from "@/api/graphql";
import { useLive } from "@/api/live";
import { formatNumber } from "@/lib/format";
import classes from "./HealthBar.module.css";
import { type Counter, counters } from "./search";

const HealthChanged = graphql(`
  subscription HealthChanged {
    healthChanged { role active running failures24h alarms deadLetter overdue notRunnable }
  }
`);

type Health = ResultOf<typeof HealthChanged>["healthChanged"];

export function useHealth() {
  const [health, setHealth] = useState<Health>();
  useLive(HealthChanged, {}, (data) => setHealth(data.healthChanged));
  return health;
}

const colors: Record<Counter, string> = {
  active: "green",
  running: "blue",
  failures24h: "red",
  alarms: "red",
  deadLetter: "red",
  overdue: "orange",
  notRunnable: "red",
};

interface HealthBarProps {
  health?: Health;
  selected?: Counter;
  onSelect(counter: Counter | undefined): void;
}

/** The counters, each a filter for what it counts. A zero has no colour, so what is wrong stands out. */
export function HealthBar({ health, selected, onSelect }: HealthBarProps) {
  const { t } = useTranslation("schedules");
  return (
    <section className={classes.bar} aria-label={t("health.label")}>
      {counters.map((counter) => (
        <Tooltip key={counter} label={t(`health.${counter}.help`)} openDelay={500} position="bottom">
          <button
            type="button"
            className={classes.counter}
            aria-pressed={selected === counter}
            onClick={() => onSelect(selected === counter ? undefined : counter)}
          >
            <span className={classes.name}>{t(`health.${counter}.name`)}</span>{" "}
            <span
              className={classes.value}
              style={health?.[counter] ? { color: `var(--mantine-color-${colors[counter]}-text)` } : undefined}
            >
              {health ? formatNumber(health[counter]) : "–"}
            </span>
          </button>
        </Tooltip>
      ))}
    </section>
  );
}
