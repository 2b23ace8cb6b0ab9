import { MultiSelect } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { errorMessage } from "@/lib/errors";

const Tools = graphql(`query AgentToolChoice($id: ID!) { mcpServerTools(id: $id) { name } }`);

interface ToolChoiceProps {
  server: { id: string; name: string };
  /** None means all. */
  names: string[];
  onChange(names: string[]): void;
}

/** Which of an MCP server's tools the agent gets. The server is asked only once the list is opened. */
export function ToolChoice({ server, names, onChange }: ToolChoiceProps) {
  const { t } = useTranslation("agents");
  const [opened, setOpened] = useState(false);
  const [{ data, error, fetching }] = useQuery({ query: Tools, variables: { id: server.id }, pause: !opened });
  return (
    <MultiSelect
      label={t("tools.choice", { name: server.name })}
      placeholder={names.length > 0 ? undefined : t("tools.all")}
      searchable
      hidePickedOptions
      loading={fetching}
      data={[...new Set([...names, ...(data?.mcpServerTools.map(({ name }) => name) ?? [])])]}
      value={names}
      error={error && errorMessage(error)}
      onDropdownOpen={() => setOpened(true)}
      onChange={onChange}
    />
  );
}
