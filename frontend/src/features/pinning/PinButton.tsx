import { Button } from "@mantine/core";
import { IconPin } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import type { RunProps } from "@/features/runs/types";
import { PinDialog } from "./PinDialog";

export default function PinButton({ run, schedule }: RunProps) {
  const { t } = useTranslation("figures");
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button variant="default" leftSection={<IconPin size={16} aria-hidden />} onClick={() => setOpen(true)}>
        {t("pin.title")}
      </Button>
      {open && <PinDialog run={run} schedule={schedule} onClose={() => setOpen(false)} />}
    </>
  );
}
