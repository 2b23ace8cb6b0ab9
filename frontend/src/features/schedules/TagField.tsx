import { Autocomplete, type AutocompleteProps } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { ScheduleTags } from "./queries";

/** Narrows something to the schedules that have one tag. */
export function TagField(props: AutocompleteProps) {
  const { t } = useTranslation();
  const [{ data }] = useQuery({ query: ScheduleTags });
  return <Autocomplete label={t("onlyTag")} placeholder={t("anyTag")} data={data?.scheduleTags} {...props} />;
}
