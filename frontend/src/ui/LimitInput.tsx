import { useTranslation } from "react-i18next";
import { NumberField, type NumberFieldProps } from "./NumberField";

interface LimitInputProps extends Omit<NumberFieldProps, "onChange"> {
  onChange(value: number): void;
}

/** A number for which zero, shown as an empty field, means no limit. */
export function LimitInput({ value, onChange, ...input }: LimitInputProps) {
  const { t } = useTranslation("usage");
  return (
    <NumberField placeholder={t("noLimit")} {...input} value={value || ""} onChange={(next) => onChange(next || 0)} />
  );
}
