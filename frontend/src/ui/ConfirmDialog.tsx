import { Button, Group, Modal, Text } from "@mantine/core";
import { type ReactNode, useSyncExternalStore } from "react";
import { useTranslation } from "react-i18next";

interface Question {
  /** Names what will go: "Delete “Daily sales”?" */
  title: string;
  message: ReactNode;
  /** A verb; "Delete" by default. */
  confirmLabel?: string;
  /** False when nothing is lost: the button is then not red. */
  danger?: boolean;
  /** A third button. It answers no, and does something else instead. */
  alternative?: { label: string; choose(): void };
}

let open: (Question & { answer(yes: boolean): void }) | null = null;
let changed = () => {};

/** Asks before something that cannot be undone, and resolves to the answer. */
export function confirm(question: Question): Promise<boolean> {
  open?.answer(false);
  return new Promise((resolve) => {
    open = {
      ...question,
      answer(yes) {
        open = null;
        changed();
        resolve(yes);
      },
    };
    changed();
  });
}

function subscribe(listener: () => void) {
  changed = listener;
  return () => {};
}

/** Shows the questions of `confirm`. The app renders it once. */
export function ConfirmDialog() {
  const { t } = useTranslation();
  const question = useSyncExternalStore(subscribe, () => open);
  return (
    <Modal
      opened={question !== null}
      onClose={() => question?.answer(false)}
      title={question?.title}
      zIndex={250}
      transitionProps={{ exitDuration: 0 }}
    >
      <Text component="div" size="sm">
        {question?.message}
      </Text>
      <Group justify="flex-end" gap="xs" mt="lg">
        <Button variant="default" data-autofocus onClick={() => question?.answer(false)}>
          {t("cancel")}
        </Button>
        {question?.alternative && (
          <Button
            variant="default"
            onClick={() => {
              question.alternative?.choose();
              question.answer(false);
            }}
          >
            {question.alternative.label}
          </Button>
        )}
        <Button color={question?.danger === false ? undefined : "red"} onClick={() => question?.answer(true)}>
          {question?.confirmLabel ?? t("delete")}
        </Button>
      </Group>
    </Modal>
  );
}
