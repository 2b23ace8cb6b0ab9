import { MultiSelect } from "@mantine/core";
import type { FormErrors } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { QueryState } from "@/ui/QueryState";
import { ToolChoice } from "./ToolChoice";

const SourcesQuery = graphql(`
  query AgentSources {
    databaseIds: databases { id name }
    knowledgeBaseIds: knowledgeBases { id name }
    mcpServerIds: mcpServers { id name }
  }
`);

const labels = { databaseIds: "databases", knowledgeBaseIds: "knowledge", mcpServerIds: "mcp" } as const;
const fields = ["databaseIds", "knowledgeBaseIds", "mcpServerIds"] as const;
type Sources = Record<(typeof fields)[number], string[]> & { mcpTools: { mcpServerId: string; names: string[] }[] };

interface SourceSelectsProps {
  value: Sources;
  errors: FormErrors;
  onChange(change: Partial<Sources>): void;
}

export function SourceSelects({ value, errors, onChange }: SourceSelectsProps) {
  const { t } = useTranslation("agents");
  const query = useQuery({ query: SourcesQuery });

  function chooseTools(mcpServerId: string, names: string[]) {
    const others = value.mcpTools.filter((tools) => tools.mcpServerId !== mcpServerId);
    onChange({ mcpTools: [...others, { mcpServerId, names }] });
  }

  return (
    <QueryState query={query}>
      {(sources) => (
        <>
          {fields.map((field) => {
            const listed = sources[field].map(({ id, name }) => ({ value: id, label: name }));
            const hidden = value[field].filter((id) => !listed.some((source) => source.value === id));
            const whileEmpty = t(listed.length > 0 ? "none" : "tools.noneAvailable");
            return (
              <MultiSelect
                key={field}
                label={t(`tools.${labels[field]}`)}
                placeholder={value[field].length > 0 ? undefined : whileEmpty}
                searchable
                hidePickedOptions
                data={[...listed, ...hidden.map((id) => ({ value: id, label: t("tools.hidden") }))]}
                value={value[field]}
                error={errors[field]}
                onChange={(ids) => onChange({ [field]: ids })}
              />
            );
          })}
          {sources.mcpServerIds
            .filter(({ id }) => value.mcpServerIds.includes(id))
            .map((server) => (
              <ToolChoice
                key={server.id}
                server={server}
                names={value.mcpTools.find(({ mcpServerId }) => mcpServerId === server.id)?.names ?? []}
                onChange={(names) => chooseTools(server.id, names)}
              />
            ))}
        </>
      )}
    </QueryState>
  );
}
