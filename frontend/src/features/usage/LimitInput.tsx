import { NumberInput, type NumberInputProps } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";

interface LimitInputProps extends Omit<NumberInputProps, "value" | "onChange"> {
  /** Zero shows as an empty field. */
  value?: number;
  onChange(value: number): void;
}

/** A number for which zero means no limit. It holds its own text, so that "0.0" can become "0.05". */
export function LimitInput({ value, onChange, ...input }: LimitInputProps) {
  const { t } = useTranslation("usage");
  const [typed, setTyped] = useState<string | number>("");
  return (
    <NumberInput
      placeholder={t("noLimit")}
      allowNegative={false}
      allowedDecimalSeparators={[".", ","]}
      hideControls
      {...input}
      value={Number(typed) === value ? typed : value || ""}
      onChange={(next) => {
        setTyped(next);
        onChange(Number(next) || 0);
      }}
    />
  );
}
