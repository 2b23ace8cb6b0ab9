import { Modal, Text } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { useTranslation } from "react-i18next";
import { refresh } from "@/api/client";
import { useViewer, ViewerQuery } from "@/api/viewer";
import { useSignInOptions } from "./auth";
import { SignInForm } from "./SignInForm";

export default function ExpiredDialog() {
  const { t } = useTranslation("session");
  const { email } = useViewer();
  const options = useSignInOptions();
  // The user may have signed in again in another tab.
  useWindowEvent("focus", () => refresh(ViewerQuery));
  return (
    <Modal opened onClose={() => {}} withCloseButton={false} title={t("expiredTitle")} size="sm" zIndex={280}>
      <Text size="sm" c="dimmed" mb="sm">
        {t("expired")}
      </Text>
      <SignInForm email={email} singleSignOn={options?.singleSignOn} keepPage />
    </Modal>
  );
}
