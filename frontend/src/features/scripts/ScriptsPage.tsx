import { Breadcrumbs, Button, Group, Text, TextInput } from "@mantine/core";
import { IconFolder, IconPencil, IconPlus, IconSearch, IconTerminal2, IconTrash } from "@tabler/icons-react";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { useCreateBlocked } from "@/api/permissions";
import { useAction } from "@/api/useAction";
import { ShareButton } from "@/features/sharing/ShareButton";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";
import { FolderDialog } from "./FolderDialog";
import { ancestry, type Folder, pathOf, shownIn } from "./folders";
import { interpreters } from "./interpreters";

const Library = graphql(`
  query ScriptLibrary {
    scripts { id name description folderId interpreter version updatedAt canEdit }
    scriptFolders { id revision name parentId canEdit }
  }
`);
const DeleteScript = graphql(`mutation DeleteScript($id: ID!) { deleteScript(id: $id) }`);
const DeleteFolder = graphql(`mutation DeleteScriptFolder($id: ID!) { deleteScriptFolder(id: $id) }`);

type Contents = ResultOf<typeof Library>;
type Row = Contents["scripts"][number] | Contents["scriptFolders"][number];

function isScript(row: Row): row is Contents["scripts"][number] {
  return "version" in row;
}

export function ScriptsPage() {
  const { t } = useTranslation("scripts");
  const { folder, q = "" } = useSearch({ from: "/_app/scripts/" });
  const navigate = useNavigate({ from: "/scripts/" });
  const query = useQuery({ query: Library });
  const blocked = useCreateBlocked("scripts");
  const [editing, setEditing] = useState<Folder | "new">();

  const library = query[0].data;
  const folders = library?.scriptFolders ?? [];
  const trail = ancestry(folders, folder);
  const here = trail.at(-1);
  const mayAdd = here ? here.canEdit : !blocked;
  const search = (text: string) => navigate({ search: { folder, q: text || undefined }, replace: true });
  const empty = q ? (
    <EmptyState
      icon={IconSearch}
      title={t("noMatch")}
      action={
        <Button variant="default" onClick={() => search("")}>
          {t("clearSearch")}
        </Button>
      }
    />
  ) : (
    <EmptyState
      icon={IconTerminal2}
      title={here ? t("emptyFolder") : t("empty")}
      description={mayAdd ? t("emptyHint") : t("emptyForMembers")}
    />
  );

  return (
    <Page
      title={t("title")}
      description={t("intro")}
      actions={
        mayAdd && (
          <>
            <Button variant="default" onClick={() => setEditing("new")}>
              {t("newFolder")}
            </Button>
            <ButtonLink
              to="/scripts/new"
              search={{ folder: here?.id }}
              leftSection={<IconPlus size={16} aria-hidden />}
            >
              {t("new")}
            </ButtonLink>
          </>
        )
      }
    >
      <Group justify="space-between" gap="xs">
        <Breadcrumbs fz="sm">
          {[{ id: undefined, name: t("all") }, ...trail].map(({ id, name }) =>
            id === here?.id ? (
              <Text key={id ?? ""} inherit fw={600}>
                {name}
              </Text>
            ) : (
              <TextLink key={id ?? ""} to="/scripts" search={{ folder: id }}>
                {name}
              </TextLink>
            ),
          )}
        </Breadcrumbs>
        <TextInput
          aria-label={t("search")}
          placeholder={t("search")}
          leftSection={<IconSearch size={16} aria-hidden />}
          value={q}
          onChange={(event) => search(event.currentTarget.value)}
        />
      </Group>
      <QueryState query={query}>
        {({ scripts }) => {
          const rows = q
            ? scripts.filter(({ name, description }) =>
                `${name}\n${description}`.toLowerCase().includes(q.toLowerCase()),
              )
            : [
                ...folders.filter(({ parentId }) => shownIn(folders, parentId) === here?.id),
                ...scripts.filter(({ folderId }) => shownIn(folders, folderId) === here?.id),
              ];
          return rows.length > 0 ? <Listing rows={rows} paths={q ? folders : []} onEdit={setEditing} /> : empty;
        }}
      </QueryState>
      {editing && (
        <FolderDialog
          folder={editing === "new" ? undefined : editing}
          parentId={here?.id}
          folders={folders}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Page>
  );
}

interface ListingProps {
  rows: Row[];
  /** The folders to name before each script. */
  paths: Folder[];
  onEdit(folder: Folder): void;
}

function Listing({ rows, paths, onEdit }: ListingProps) {
  const { t } = useTranslation("scripts");
  const deleteScript = useAction(DeleteScript, { mayStopSchedules: true });
  const deleteFolder = useAction(DeleteFolder, { mayStopSchedules: true });

  async function askToDelete(row: Row) {
    const message = t(isScript(row) ? "deleteMessage" : "deleteFolder");
    const remove = isScript(row) ? deleteScript : deleteFolder;
    const sure = await confirm({ title: t("deleteTitle", { name: row.name }), message });
    if (sure) await remove.run({ id: row.id });
  }

  const name = (row: Row) => (
    <Group gap="xs" wrap="nowrap">
      {isScript(row) ? (
        <>
          <IconTerminal2 size={18} stroke={1.6} style={{ flex: "none" }} aria-hidden />
          <NameCell
            name={
              <TextLink to="/scripts/$scriptId" params={{ scriptId: row.id }}>
                {pathOf(paths, row.folderId, row.name)}
              </TextLink>
            }
            detail={row.description}
          />
        </>
      ) : (
        <>
          <IconFolder size={18} stroke={1.6} style={{ flex: "none" }} role="img" aria-label={t("folder")} />
          <TextLink to="/scripts" search={{ folder: row.id }} fw={550}>
            {row.name}
          </TextLink>
        </>
      )}
    </Group>
  );

  return (
    <DataTable
      label={t("title")}
      rows={rows}
      columns={[
        { header: t("name"), cell: name },
        {
          header: t("interpreter"),
          visibleFrom: "xs",
          cell: (row) => isScript(row) && interpreters[row.interpreter].label,
        },
        { header: t("version"), visibleFrom: "md", cell: (row) => isScript(row) && row.version },
        {
          header: t("changed"),
          visibleFrom: "sm",
          cell: (row) => isScript(row) && <RelativeTime time={row.updatedAt} />,
        },
      ]}
      actions={(row) =>
        row.canEdit && (
          <>
            {"parentId" in row && <IconButton icon={IconPencil} label={t("edit")} onClick={() => onEdit(row)} />}
            <ShareButton compact resourceId={row.id} name={row.name} />
            <IconButton icon={IconTrash} label={t("delete")} onClick={() => askToDelete(row)} />
          </>
        )
      }
    />
  );
}
