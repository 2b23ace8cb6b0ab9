import { Accordion, Button, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { TextDiff } from "@/features/history/TextDiff";
import { formatDateTime } from "@/lib/format";
import { CodeBlock } from "@/ui/CodeBlock";
import { Section } from "@/ui/Section";
import type { ScriptValues } from "./values";

const Versions = graphql(`
  query ScriptVersions($id: ID!, $first: Int!) {
    script(id: $id) { versions(first: $first) { id number interpreter source authorName createdAt } }
  }
`);

const pageSize = 10;

interface ScriptVersionsProps {
  id: string;
  /** Puts a version's text into the editor. */
  onRestore?(values: Pick<ScriptValues, "interpreter" | "source">): void;
}

export function ScriptVersions({ id, onRestore }: ScriptVersionsProps) {
  const { t } = useTranslation("scripts");
  const [count, setCount] = useState(pageSize);
  const [open, setOpen] = useState<string | null>(null);
  // One more than is shown, for the last one to be compared with.
  const [{ data }] = useQuery({ query: Versions, variables: { id, first: count + 1 } });
  const versions = data?.script?.versions ?? [];
  return (
    <Section title={t("versions")}>
      <Accordion variant="contained" value={open} onChange={setOpen}>
        {versions.slice(0, count).map(({ id, number, interpreter, source, authorName, createdAt }, i) => {
          const before = versions[i + 1];
          return (
            <Accordion.Item key={id} value={id}>
              <Accordion.Control>
                <Text span size="sm" fw={550} mr="xs">
                  {t("versionNumber", { number })}
                </Text>{" "}
                <Text span size="sm" c="dimmed">
                  {authorName} · {formatDateTime(createdAt)}
                </Text>
              </Accordion.Control>
              <Accordion.Panel>
                {open === id && (
                  <Stack gap="xs">
                    {before ? <TextDiff before={before.source} after={source} /> : <CodeBlock>{source}</CodeBlock>}
                    {onRestore && i > 0 && (
                      <Group>
                        <Button variant="default" size="xs" onClick={() => onRestore({ interpreter, source })}>
                          {t("restore")}
                        </Button>
                      </Group>
                    )}
                  </Stack>
                )}
              </Accordion.Panel>
            </Accordion.Item>
          );
        })}
      </Accordion>
      {versions.length > count && (
        <Button variant="subtle" onClick={() => setCount(count + pageSize)}>
          {t("showMore")}
        </Button>
      )}
    </Section>
  );
}
