import { List, Stack, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { Difference } from "@/lib/changes";
import type { Change } from "@/lib/merge";
import { useChangeWords } from "./useChangeWords";

interface TheirChangesProps {
  changes: Change[];
  /** The user's changes to secrets, which the other person may have changed too. */
  blind: Difference[];
  /** Data in which the names of ids are looked up. */
  sources: unknown[];
}

/** Lists what someone else changed while a form was open, and says which of it a save would undo. */
export function TheirChanges({ changes, blind, sources }: TheirChangesProps) {
  const { t } = useTranslation();
  const { nameOf, sentence } = useChangeWords(sources);
  const kept = changes.filter(({ lost }) => !lost);
  const replaced = changes.filter(({ lost }) => lost);

  return (
    <Stack gap="xs">
      <Text size="sm">{t(replaced.length > 0 ? "stale.conflict" : "stale.message")}</Text>
      <TitledList title={t("stale.kept")} items={kept.map(sentence)} />
      <TitledList title={t("stale.lost")} items={replaced.map(sentence)} />
      <TitledList title={t("stale.blind")} items={blind.map(nameOf)} />
    </Stack>
  );
}

function TitledList({ title, items }: { title: string; items: string[] }) {
  if (items.length === 0) return null;
  return (
    <div>
      <Text size="sm" fw={600}>
        {title}
      </Text>
      <List size="sm" aria-label={title} mah={200} style={{ overflowWrap: "anywhere", overflowY: "auto" }} tabIndex={0}>
        {[...new Set(items)].map((text) => (
          <List.Item key={text}>{text}</List.Item>
        ))}
      </List>
    </div>
  );
}
