import { Button, Group, Paper, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useMutation } from "urql";
import { graphql } from "@/api/graphql";
import { Markdown } from "@/ui/Markdown";
import { ErrorAlert } from "@/ui/QueryState";
import { inputOf, type WatchValues } from "./values";

const Try = graphql(`
  mutation TryWatch($watch: WatchTargetInput!, $scheduleId: ID) {
    tryWatch(watch: $watch, scheduleId: $scheduleId) { text count holds values remark }
  }
`);

/** What the source gives now. */
export function Trial({ values, scheduleId }: { values: WatchValues; scheduleId?: string }) {
  const { t } = useTranslation("watches");
  const [{ data, error, fetching }, attempt] = useMutation(Try);
  const [tried, setTried] = useState("");
  const watch = inputOf(values);
  const isCurrent = !fetching && tried === JSON.stringify(watch);
  const trial = isCurrent && data?.tryWatch;

  function tryNow() {
    setTried(JSON.stringify(watch));
    attempt({ watch, scheduleId }, { refresh: false });
  }

  return (
    <>
      <Group>
        <Button variant="default" size="xs" loading={fetching} onClick={tryNow}>
          {t("try")}
        </Button>
      </Group>
      {error && isCurrent && <ErrorAlert error={error} />}
      {trial && (
        <Paper withBorder p="sm" role="status">
          <Text size="sm" fw={550}>
            {trial.holds === null
              ? t("items", { count: trial.count })
              : t(trial.holds ? "holds" : "holdsNot", { values: trial.values })}
          </Text>
          {trial.remark && <Text size="sm">{trial.remark}</Text>}
          <Markdown>{trial.text}</Markdown>
        </Paper>
      )}
    </>
  );
}
