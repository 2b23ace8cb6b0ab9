import type { AutocompleteProps } from "@mantine/core";
import { Autocomplete } from "@mantine/core";
import { useTranslation } from "react-i18next";

const common = ["utf-8", "windows-1252", "iso-8859-15", "euc-kr", "cp949", "shift_jis", "gb18030"];

/** The encoding of a text file: a common one, or any other by name. */
export function EncodingInput(props: AutocompleteProps) {
  const { t } = useTranslation();
  return <Autocomplete label={t("encoding")} placeholder="utf-8" data={common} {...props} />;
}
