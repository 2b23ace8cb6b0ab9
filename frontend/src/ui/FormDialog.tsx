import { Button, Group, type ModalProps, Stack } from "@mantine/core";
import { type ReactNode, type SubmitEvent, Suspense } from "react";
import { useTranslation } from "react-i18next";
import { Dialog } from "./Dialog";
import { Loading } from "./QueryState";

interface FormDialogProps {
  title: string;
  onClose(): void;
  /** Usually `form.onSubmit(…)`. */
  onSubmit(event: SubmitEvent<HTMLFormElement>): void;
  /** A verb; "Save" by default. */
  submitLabel?: string;
  submitDisabled?: boolean;
  pending?: boolean;
  /** At the left of the buttons, such as "Send a test". */
  secondary?: ReactNode;
  size?: ModalProps["size"];
  children: ReactNode;
}

/** A form in a dialog. Render it only while it is open, so that its form starts fresh. A stray click does not close it. */
export function FormDialog({
  title,
  onClose,
  onSubmit,
  submitLabel,
  submitDisabled,
  pending,
  secondary,
  size,
  children,
}: FormDialogProps) {
  const { t } = useTranslation();
  return (
    <Dialog onClose={onClose} title={title} size={size} closeOnClickOutside={false}>
      <form
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          // React sends events up through portals, and the dialog may be opened from another form.
          event.stopPropagation();
          onSubmit(event);
        }}
      >
        <Stack gap="sm">
          <Suspense fallback={<Loading />}>{children}</Suspense>
          <Group justify="space-between" gap="xs" mt="sm">
            <Group gap="xs">{secondary}</Group>
            <Group gap="xs">
              <Button variant="default" onClick={onClose}>
                {t("cancel")}
              </Button>
              <Button type="submit" loading={pending} disabled={submitDisabled}>
                {submitLabel ?? t("save")}
              </Button>
            </Group>
          </Group>
        </Stack>
      </form>
    </Dialog>
  );
}
