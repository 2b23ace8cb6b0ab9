import { useTranslation } from "react-i18next";
import { useViewer } from "@/api/viewer";
import type { TargetFormProps } from "@/features/targets/types";
import { errorUnder } from "@/lib/errors";
import { ModelSelect } from "./ModelSelect";

export default function ModelTarget({ value, onChange, errors }: TargetFormProps) {
  const { t } = useTranslation("providers");
  const { admin } = useViewer();
  return (
    <ModelSelect
      value={value && "modelId" in value ? value.modelId : null}
      onChange={(modelId) => onChange({ modelId })}
      error={errorUnder(errors, "target")}
      otherwise={admin && t("select.orHttp")}
    />
  );
}
