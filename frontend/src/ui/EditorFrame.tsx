import { Button, Group, Paper, Stack } from "@mantine/core";
import { useBlocker } from "@tanstack/react-router";
import { type ReactNode, type SubmitEvent, useEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import { confirm } from "./ConfirmDialog";
import classes from "./ui.module.css";

interface EditorFrameProps {
  /** Saves, or marks the fields that are wrong. It may leave the page. */
  onSave(): unknown;
  onCancel?(): void;
  /** Whether leaving would lose something. An editor that keeps its draft has none. */
  unsaved?(): boolean;
  /** The user typed or clicked. */
  onTouch?(): void;
  saveLabel?: string;
  readOnly?: boolean;
  /** An error or a conflict, shown beside the button that met it. */
  notice?: ReactNode;
  children: ReactNode;
}

/** The form of every editor: it saves once at a time, goes to the first wrong field, and asks before changes are lost. */
export function EditorFrame({
  onSave,
  onCancel,
  unsaved,
  onTouch,
  saveLabel,
  readOnly,
  notice,
  children,
}: EditorFrameProps) {
  const { t } = useTranslation();
  const form = useRef<HTMLFormElement>(null);
  const saving = useRef(false);
  const [pending, setPending] = useState(false);
  const [tries, setTries] = useState(0);

  const atRisk = () => !saving.current && Boolean(unsaved?.());

  async function wantsToStay() {
    if (!atRisk()) return false;
    const discard = await confirm({
      title: t("unsaved.title"),
      message: t("unsaved.message"),
      confirmLabel: t("unsaved.discard"),
    });
    return !discard;
  }
  useBlocker({ enableBeforeUnload: atRisk, shouldBlockFn: wantsToStay });

  useEffect(() => {
    if (tries > 0) form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus();
  }, [tries]);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    // A dialog inside may hold a form too, and React sends its events up through the portal.
    if (event.target !== event.currentTarget || saving.current || readOnly) return;
    saving.current = true;
    setPending(true);
    try {
      await onSave();
    } finally {
      saving.current = false;
      setPending(false);
      setTries(tries + 1);
    }
  }

  return (
    <form ref={form} noValidate onSubmit={submit} onKeyUp={onTouch} onPointerUp={onTouch} onChange={onTouch}>
      <Stack gap="md">
        {children}
        {!readOnly && (
          <Paper withBorder shadow="md" p="sm" className={classes.saveBar}>
            <Stack gap="xs">
              {notice}
              <Group justify="flex-end" gap="xs">
                {onCancel && (
                  <Button variant="subtle" color="gray" onClick={onCancel}>
                    {t("cancel")}
                  </Button>
                )}
                <Button type="submit" loading={pending}>
                  {saveLabel ?? t("save")}
                </Button>
              </Group>
            </Stack>
          </Paper>
        )}
      </Stack>
    </form>
  );
}
