import { Anchor } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { formatBytes } from "@/lib/format";
import { DataTable, NameCell } from "@/ui/DataTable";
import { IconButton } from "@/ui/IconButton";
import { RelativeTime } from "@/ui/RelativeTime";
import type { Document } from "./queries";

interface DocumentTableProps {
  documents: Document[];
  empty?: ReactNode;
  onDelete?(document: Document): void;
}

export function DocumentTable({ documents, empty, onDelete }: DocumentTableProps) {
  const { t } = useTranslation("knowledge");
  return (
    <DataTable
      plain
      label={t("documents")}
      rows={documents}
      empty={empty}
      columns={[
        {
          header: t("name"),
          cell: ({ id, name, size, passages }) => (
            <NameCell
              name={
                <Anchor inherit href={`/documents/${id}`} download={name}>
                  {name}
                </Anchor>
              }
              detail={passages > 0 ? `${formatBytes(size)} · ${t("passages", { count: passages })}` : formatBytes(size)}
            />
          ),
        },
        {
          header: t("added"),
          visibleFrom: "sm",
          width: 160,
          cell: ({ createdAt }) => <RelativeTime time={createdAt} />,
        },
      ]}
      actions={
        onDelete &&
        ((document) => (
          <IconButton
            icon={IconTrash}
            label={t("deleteNamed", { name: document.name })}
            onClick={() => onDelete(document)}
          />
        ))
      }
    />
  );
}
