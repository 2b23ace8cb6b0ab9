import { Box, Button, Group, Text, TextInput } from "@mantine/core";
import { IconSearch, IconSearchOff } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { EmptyState } from "@/ui/EmptyState";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";

const Search = graphql(`
  query SearchKnowledge($id: ID!, $query: String!) { searchKnowledge(id: $id, query: $query) { source text } }
`);

/** Searches on Enter, since with an embedding model each search is a model call. */
export function PassageSearch({ baseId }: { baseId: string }) {
  const { t } = useTranslation("knowledge");
  const [typed, setTyped] = useState("");
  const [asked, setAsked] = useState("");
  const query = useQuery({ query: Search, variables: { id: baseId, query: asked }, pause: !asked });
  return (
    <Section title={t("try")} description={t("tryHint")}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          setAsked(typed.trim());
        }}
      >
        <Group gap="xs" wrap="nowrap">
          <TextInput
            type="search"
            flex={1}
            aria-label={t("question")}
            placeholder={t("question")}
            leftSection={<IconSearch size={16} aria-hidden />}
            value={typed}
            onChange={(event) => setTyped(event.currentTarget.value)}
          />
          <Button type="submit" variant="default">
            {t("search")}
          </Button>
        </Group>
      </form>
      {asked && (
        <QueryState query={query}>
          {({ searchKnowledge: passages }) =>
            passages.length === 0 ? (
              <EmptyState plain icon={IconSearchOff} title={t("noPassage")} />
            ) : (
              passages.map(({ source, text }, rank) => (
                <Box component="article" key={rank}>
                  <Text size="sm" fw={550}>
                    {source}
                  </Text>
                  <Text size="sm" c="dimmed" style={{ whiteSpace: "pre-line", overflowWrap: "anywhere" }}>
                    {text}
                  </Text>
                </Box>
              ))
            )
          }
        </QueryState>
      )}
    </Section>
  );
}
