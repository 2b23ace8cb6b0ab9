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
  // The text as it was typed, with the value that it gave. It is shown only as long as the field has that value.
  const [typed, setTyped] = useState<{ text: string; of: number | string }>();
  const [blurred, setBlurred] = useState(false);
  const shown = value === "" ? "" : formatNumber(Number(value), { useGrouping: false, maximumFractionDigits: 12 });
  const text = typed && Number(typed.of) === Number(value) ? typed.text : shown;

  function problemWith(number: number | undefined) {
    if (number === undefined) return t(whole ? "number.whole" : "number.any");
    if (number < min) return t("number.min", { min: formatNumber(min) });
    return max !== undefined && number > max ? t("number.max", { max: formatNumber(max) }) : "";
  }
  const problem = text === typed?.text && text.trim() ? problemWith(parseNumber(text, locale(), whole)) : "";
  useEffect(() => field.current?.setCustomValidity(problem), [problem]);

  return (
    <TextInput
      {...input}
      ref={field}
      inputMode={keyboardFor(min, whole)}
      autoComplete="off"
      value={text}
      error={(blurred && problem) || error}
      onBlur={() => setBlurred(true)}
      onChange={({ currentTarget: { value: next } }) => {
        const number = next.trim() ? parseNumber(next, locale(), whole) : "";
        setBlurred(false);
        setTyped({ text: next, of: number ?? value });
        if (number !== undefined) onChange(number);
      }}
    />
  );
}

/** The keyboard that a phone shows. Its number pads have no minus sign. */
function keyboardFor(min: number, whole?: boolean) {
  if (min < 0) return "text";
  return whole ? "numeric" : "decimal";
}
