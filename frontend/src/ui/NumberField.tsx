import { TextInput, type TextInputProps } from "@mantine/core";
import { useEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import { formatNumber, locale } from "@/lib/format";
import { parseNumber } from "@/lib/number";

export interface NumberFieldProps extends Omit<TextInputProps, "value" | "onChange" | "min" | "max"> {
  value?: number | string;
  /** Gets "" for an empty field, and is not called while the text is no number. */
  onChange(value: number | ""): void;
  min?: number;
  max?: number;
  whole?: boolean;
}

/** Keeps the text as it is typed. Text that is no number in range says so, and keeps its form from being sent. */
export function NumberField({ value = "", onChange, min = 0, max, whole, error, ...input }: NumberFieldProps) {
  const { t } = useTranslation();
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<{ text: string; of: number | string }>();
  const [left, setLeft] = useState(false);
  const shown = value === "" ? "" : formatNumber(Number(value), { useGrouping: false, maximumFractionDigits: 12 });
  const text = typed && Number(typed.of) === Number(value) ? typed.text : shown;

  function faultOf(number: number | undefined) {
    if (number === undefined) return t(whole ? "number.whole" : "number.any");
    if (number < min) return t("number.min", { min: formatNumber(min) });
    return max !== undefined && number > max ? t("number.max", { max: formatNumber(max) }) : "";
  }
  const fault = text === typed?.text && text.trim() ? faultOf(parseNumber(text, locale(), whole)) : "";
  useEffect(() => field.current?.setCustomValidity(fault), [fault]);

  return (
    <TextInput
      {...input}
      ref={field}
      inputMode={min < 0 ? "text" : whole ? "numeric" : "decimal"}
      autoComplete="off"
      value={text}
      error={(left && fault) || error}
      onBlur={() => setLeft(true)}
      onChange={({ currentTarget: { value: next } }) => {
        const number = next.trim() ? parseNumber(next, locale(), whole) : "";
        setLeft(false);
        setTyped({ text: next, of: number ?? value });
        if (number !== undefined) onChange(number);
      }}
    />
  );
}
