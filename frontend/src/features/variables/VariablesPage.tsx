import { Badge, Button, Code, Text } from "@mantine/core";
import { IconPencil, IconPlus, IconTrash, IconVariable } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { maySchedule, useViewer } from "@/api/viewer";
import { ShareButton } from "@/features/sharing/ShareButton";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { type Variable, Variables } from "./queries";
import { VariableDialog } from "./VariableDialog";

const Delete = graphql(`mutation DeleteVariable($id: ID!) { deleteVariable(id: $id) }`);
const SignIn = graphql(`mutation SignInToVariable($id: ID!) { signInToVariable(id: $id) }`);

export function VariablesPage() {
  const { t } = useTranslation("variables");
  const viewer = useViewer();
  const query = useQuery({ query: Variables });
  const remove = useAction(Delete, { mayStopSchedules: true });
  const signIn = useAction(SignIn, { refresh: false });
  const [editing, setEditing] = useState<{ variable?: Variable }>();

  async function askToDelete({ id, name }: Variable) {
    const sure = await confirm({ title: t("deleteNamedTitle", { name }), message: t("deleteMessage") });
    if (sure) await remove.run({ id });
  }
  async function leaveFor({ id }: Variable) {
    const answer = await signIn.run({ id });
    if (answer) location.assign(answer.signInToVariable);
  }

  return (
    <Page
      title={t("page.variables")}
      description={t("intro")}
      actions={
        maySchedule(viewer) && (
          <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setEditing({})}>
            {t("new")}
          </Button>
        )
      }
    >
      <QueryState query={query}>
        {({ variables }) => (
          <DataTable
            label={t("page.variables")}
            rows={variables}
            empty={<EmptyState icon={IconVariable} title={t("empty")} description={t("emptyHint")} />}
            columns={[
              {
                header: t("name"),
                cell: ({ name, secret, hosts }) => (
                  <NameCell
                    name={<Code>{`{{${secret ? "secrets" : "vars"}.${name}}}`}</Code>}
                    detail={hosts.join(", ")}
                  />
                ),
              },
              { header: t("field.value"), cell: (variable) => <Value {...variable} /> },
            ]}
            actions={(variable) =>
              variable.canEdit && (
                <>
                  {variable.oauth?.authUrl && (
                    <Button variant="default" size="xs" onClick={() => leaveFor(variable)}>
                      {t("signIn.start")}
                    </Button>
                  )}
                  <ShareButton compact resourceId={variable.id} name={variable.name} />
                  <IconButton
                    icon={IconPencil}
                    label={t("editNamed", { name: variable.name })}
                    onClick={() => setEditing({ variable })}
                  />
                  <IconButton
                    icon={IconTrash}
                    label={t("deleteNamed", { name: variable.name })}
                    onClick={() => askToDelete(variable)}
                  />
                </>
              )
            }
          />
        )}
      </QueryState>
      {editing && <VariableDialog variable={editing.variable} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}

function Value({ secret, value, oauth, signedIn }: Variable) {
  const { t } = useTranslation("variables");
  if (!secret)
    return (
      <Text inherit lineClamp={2} style={{ overflowWrap: "anywhere" }}>
        {value}
      </Text>
    );
  if (signedIn === false) return <Badge color="red">{t("signIn.lapsed")}</Badge>;
  if (oauth?.authUrl && !signedIn) return <Badge color="orange">{t("signIn.needed")}</Badge>;
  return <Badge variant="default">{t(oauth ? "kind.connection" : "kind.secret")}</Badge>;
}
