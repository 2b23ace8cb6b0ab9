import { IconTerminal2 } from "@tabler/icons-react";
import { useParams, useSearch } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { ShareButton } from "@/features/sharing/ShareButton";
import { EmptyState } from "@/ui/EmptyState";
import { ButtonLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { ScriptEditor } from "./ScriptEditor";
import { EditedScript } from "./values";

const Script = graphql(`query Script($id: ID!) { script(id: $id) { ...EditedScript } }`, [EditedScript]);

export function NewScriptPage() {
  const { t } = useTranslation("scripts");
  const { folder } = useSearch({ from: "/_app/scripts/new" });
  return (
    <Page title={t("new")} back={{ label: t("title"), link: { to: "/scripts", search: { folder } } }}>
      <ScriptEditor folderId={folder} />
    </Page>
  );
}

export function ScriptPage() {
  const { t } = useTranslation("scripts");
  const { scriptId } = useParams({ from: "/_app/scripts/$scriptId" });
  const query = useQuery({ query: Script, variables: { id: scriptId } });
  return (
    <QueryState query={query}>
      {({ script }) =>
        script ? (
          <Page
            title={script.name}
            description={script.canEdit ? undefined : t("readOnly")}
            back={{ label: t("title"), link: { to: "/scripts", search: { folder: script.folderId ?? undefined } } }}
            actions={
              <>
                <ShareButton resourceId={script.id} name={script.name} />
                <ButtonLink to="/scheduler/new" search={{ target: "SCRIPT", targetId: script.id }} variant="default">
                  {t("schedule")}
                </ButtonLink>
              </>
            }
          >
            <ScriptEditor script={script} />
          </Page>
        ) : (
          <EmptyState icon={IconTerminal2} title={t("notFound.title")} description={t("notFound.description")} />
        )
      }
    </QueryState>
  );
}
