import { Alert, Button, Stack } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { type ReportOptions, useAction } from "@/api/useAction";
import { useSamples } from "@/features/parameters/useSamples";
import { browserTimeZone } from "@/lib/format";
import { Dialog } from "@/ui/Dialog";

const TryDashboard = graphql(`
  mutation TryDashboard($input: CreateDashboardInput!, $timeZone: String!, $parameters: JSON) {
    tryDashboard(input: $input, timeZone: $timeZone, parameters: $parameters) { html failedPanels }
  }
`);

interface TryDashboardButtonProps extends Pick<ReportOptions, "form"> {
  input: Schema<"CreateDashboardInput">;
}

/** Shows the export of the dashboard as it stands in the editor. */
export function TryDashboardButton({ input, form }: TryDashboardButtonProps) {
  const { t } = useTranslation("dashboards");
  const [parameters] = useSamples();
  const attempt = useAction(TryDashboard, { form, refresh: false });
  const [trial, setTrial] = useState<ResultOf<typeof TryDashboard>["tryDashboard"]>();

  async function start() {
    const named = { ...input, name: input.name.trim() || t("new") };
    const answer = await attempt.run({ input: named, timeZone: browserTimeZone(), parameters });
    setTrial(answer?.tryDashboard);
  }

  return (
    <>
      <Button
        variant="default"
        leftSection={<IconPlayerPlay size={16} aria-hidden />}
        loading={attempt.pending}
        onClick={start}
      >
        {t("try")}
      </Button>
      {trial && (
        <Dialog title={t("trial")} size="72rem" onClose={() => setTrial(undefined)}>
          <Stack gap="sm">
            {trial.failedPanels.length > 0 && (
              <Alert color="orange">{t("failedPanels", { titles: trial.failedPanels.join(", ") })}</Alert>
            )}
            <iframe
              title={t("export")}
              sandbox=""
              srcDoc={trial.html}
              style={{ width: "100%", height: "70vh", border: 0 }}
            />
          </Stack>
        </Dialog>
      )}
    </>
  );
}
