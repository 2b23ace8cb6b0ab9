import { Badge, Button, Group } from "@mantine/core";
import { IconKey, IconLogin2, IconPencil, IconPlug, IconPlus, IconTool, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { useViewer } from "@/api/viewer";
import { ShareButton } from "@/features/sharing/ShareButton";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { Page } from "@/ui/Page";
import { PrivateBadge } from "@/ui/PrivateBadge";
import { QueryState } from "@/ui/QueryState";
import { type McpServer, McpServers } from "./queries";
import { ServerDialog } from "./ServerDialog";
import { SignInDialog } from "./SignInDialog";
import { TokenDialog } from "./TokenDialog";
import { ToolsDialog } from "./ToolsDialog";

const DeleteServer = graphql(`mutation DeleteMcpServer($id: ID!) { deleteMcpServer(id: $id) }`);

type Dialog = { kind: "edit"; server?: McpServer } | { kind: "token" | "tools" | "signIn"; server: McpServer };

export function McpServersPage() {
  const { t } = useTranslation("mcp");
  const { admin } = useViewer();
  const query = useQuery({ query: McpServers });
  const remove = useAction(DeleteServer, { mayStopSchedules: true });
  const [dialog, setDialog] = useState<Dialog>();
  const close = () => setDialog(undefined);

  async function askToDelete({ id, name }: McpServer) {
    const sure = await confirm({ title: t("deleteNamedTitle", { name }), message: t("deleteMessage") });
    if (sure) await remove.run({ id });
  }

  const create = admin && (
    <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setDialog({ kind: "edit" })}>
      {t("new")}
    </Button>
  );
  return (
    <Page title={t("title")} description={t("intro")} actions={Boolean(query[0].data?.mcpServers.length) && create}>
      <QueryState query={query}>
        {({ mcpServers }) => (
          <DataTable
            label={t("title")}
            rows={mcpServers}
            empty={
              <EmptyState
                icon={IconPlug}
                title={t("empty")}
                description={t(admin ? "emptyAdmin" : "emptyUser")}
                action={create}
              />
            }
            columns={[
              {
                header: t("name"),
                cell: ({ name, description, address, command }) => (
                  <NameCell name={name} detail={description || command || address} />
                ),
              },
              {
                header: t("token.title"),
                visibleFrom: "sm",
                width: 280,
                cell: (server) => (
                  <Group gap="xs">
                    <Credential server={server} />
                    {server.private && <PrivateBadge />}
                  </Group>
                ),
              },
            ]}
            actions={(server) => (
              <>
                {!server.command && (server.personal || admin) && (
                  <IconButton
                    icon={IconLogin2}
                    label={t("signInNamed", { name: server.name })}
                    onClick={() => setDialog({ kind: "signIn", server })}
                  />
                )}
                {server.personal && (
                  <IconButton
                    icon={IconKey}
                    label={t("token.named", { name: server.name })}
                    onClick={() => setDialog({ kind: "token", server })}
                  />
                )}
                <IconButton
                  icon={IconTool}
                  label={t("tools.named", { name: server.name })}
                  onClick={() => setDialog({ kind: "tools", server })}
                />
                {admin && (
                  <>
                    <ShareButton compact resourceId={server.id} name={server.name} />
                    <IconButton
                      icon={IconPencil}
                      label={t("editNamed", { name: server.name })}
                      onClick={() => setDialog({ kind: "edit", server })}
                    />
                    <IconButton
                      icon={IconTrash}
                      label={t("deleteNamed", { name: server.name })}
                      onClick={() => askToDelete(server)}
                    />
                  </>
                )}
              </>
            )}
          />
        )}
      </QueryState>
      {dialog?.kind === "edit" && <ServerDialog server={dialog.server} onClose={close} />}
      {dialog?.kind === "token" && <TokenDialog server={dialog.server} onClose={close} />}
      {dialog?.kind === "signIn" && <SignInDialog server={dialog.server} onClose={close} />}
      {dialog?.kind === "tools" && <ToolsDialog server={dialog.server} onClose={close} />}
    </Page>
  );
}

/** How the user's runs sign in to a server. */
function Credential({ server: { signedIn, personal, hasToken } }: { server: McpServer }) {
  const { t } = useTranslation("mcp");
  if (signedIn === true) return <Badge color="green">{t("signIn.done")}</Badge>;
  if (signedIn === false) return <Badge color="red">{t("signIn.lapsed")}</Badge>;
  if (personal && !hasToken) return <Badge color="orange">{t("token.missing")}</Badge>;
  if (personal) return t("token.yours");
  return t(hasToken ? "token.shared" : "none");
}
