import { Button, Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { Drop, heldForFigures, Resend } from "./queries";

const HeldDeliveries = graphql(`
  query HeldDeliveries($id: ID!) {
    run(id: $id) { id schedule { id canEdit } deliveries { id reasonCode destination recipients } }
  }
`);

/** Says to whom a run's held messages would go, and sends or drops them all. It shows nothing if none is held. */
export function HeldMessages({ runId }: { runId: string }) {
  const { t } = useTranslation("notifications");
  const [{ data }] = useQuery({ query: HeldDeliveries, variables: { id: runId } });
  const send = useAction(Resend);
  const drop = useAction(Drop);
  const held = data?.run?.deliveries.filter(({ reasonCode }) => reasonCode === heldForFigures) ?? [];
  if (held.length === 0) return null;
  const destinations = held.map(({ destination, recipients }) => recipients.join(", ") || destination);

  async function decide(action: typeof send | typeof drop) {
    for (const { id } of held) await action.run({ id });
  }

  return (
    <Group role="group" aria-label={t("held.label")} gap="xs" mt="xs">
      <Text size="sm" flex="1 1 200px" style={{ overflowWrap: "anywhere" }}>
        {t("held.notSent", { destinations: destinations.join("; ") })}
      </Text>
      {data?.run?.schedule.canEdit && (
        <Group gap="xs">
          <Button
            variant="default"
            size="xs"
            loading={drop.pending}
            disabled={send.pending}
            onClick={() => decide(drop)}
          >
            {t("drop")}
          </Button>
          <Button size="xs" loading={send.pending} disabled={drop.pending} onClick={() => decide(send)}>
            {t("sendAnyway")}
          </Button>
        </Group>
      )}
    </Group>
  );
}
