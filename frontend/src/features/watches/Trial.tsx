import { Button, Group, Paper, Text } from "@mantine/core";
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
  const trial = !fetching && data?.tryWatch;
  return (
    <>
      <Group>
        <Button
          variant="default"
          size="xs"
          loading={fetching}
          onClick={() => attempt({ watch: inputOf(values), scheduleId }, { refresh: false })}
        >
          {t("try")}
        </Button>
      </Group>
      {error && !fetching && <ErrorAlert error={error} />}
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
