import { Button, type ButtonProps } from "@mantine/core";
import { IconShare } from "@tabler/icons-react";
import { lazy, Suspense, useState } from "react";
import { useTranslation } from "react-i18next";
import { IconButton } from "@/ui/IconButton";
import type { ShareSubject } from "./ShareDialog";

const ShareDialog = lazy(() => import("./ShareDialog"));

interface ShareButtonProps extends ShareSubject, Pick<ButtonProps, "size"> {
  /** An icon alone, for a row of a table. */
  compact?: boolean;
}

/** Opens the grants of anything that can be shared. Someone who may not change them is told who can. */
export function ShareButton({ compact, size, ...subject }: ShareButtonProps) {
  const { t } = useTranslation();
  const [open, setOpen] = useState(false);
  return (
    <>
      {compact ? (
        <IconButton icon={IconShare} label={t("shell.share")} onClick={() => setOpen(true)} />
      ) : (
        <Button
          variant="default"
          size={size}
          leftSection={<IconShare size={size === "xs" ? 14 : 16} aria-hidden />}
          onClick={() => setOpen(true)}
        >
          {t("shell.share")}
        </Button>
      )}
      <Suspense>{open && <ShareDialog {...subject} onClose={() => setOpen(false)} />}</Suspense>
    </>
  );
}
