import { Menu } from "@mantine/core";
import { IconDots, IconPencil } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { confirm } from "@/ui/ConfirmDialog";
import { IconButton } from "@/ui/IconButton";
import { UpdateUser, type UserRow } from "./UserDialog";

const DeleteUser = graphql(`mutation DeleteUser($id: ID!) { deleteUser(id: $id) }`);

interface UserActionsProps {
  user: UserRow;
  onEdit(): void;
  onLink(): void;
  onTransfer(): void;
}

export function UserActions({ user: { id, name, disabled, account }, onEdit, onLink, onTransfer }: UserActionsProps) {
  const { t } = useTranslation("people");
  const update = useAction(UpdateUser, { mayStopSchedules: true });
  const remove = useAction(DeleteUser, { mayStopSchedules: true });

  async function askDisable() {
    const question = { title: t("users.disableTitle", { name }), message: t("users.disableMessage") };
    const sure = await confirm({ ...question, confirmLabel: t("users.disable") });
    if (sure) await update.run({ id, input: { disabled: true } });
  }

  async function askDelete() {
    const sure = await confirm({ title: t("deleteTitle", { name }), message: t("users.deleteMessage") });
    if (sure) await remove.run({ id });
  }

  return (
    <>
      <IconButton icon={IconPencil} label={t("edit")} onClick={onEdit} />
      <Menu position="bottom-end">
        <Menu.Target>
          <IconButton icon={IconDots} label={t("users.more")} />
        </Menu.Target>
        <Menu.Dropdown>
          {!disabled && (
            <Menu.Item onClick={onLink}>{t(account?.hasPassword ? "users.resetLink" : "users.inviteLink")}</Menu.Item>
          )}
          <Menu.Item onClick={onTransfer}>{t("transfer.open")}</Menu.Item>
          {disabled ? (
            <Menu.Item onClick={() => update.run({ id, input: { disabled: false } })}>{t("users.enable")}</Menu.Item>
          ) : (
            <Menu.Item onClick={askDisable}>{t("users.disable")}</Menu.Item>
          )}
          <Menu.Item color="red" onClick={askDelete}>
            {t("delete")}
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
    </>
  );
}
