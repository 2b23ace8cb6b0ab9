import { Select } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { FlowForm, Step } from "./values";

type Branch = "when" | "unless";

interface BranchFieldsProps {
  form: FlowForm;
  /** Where the step is in the form, such as `steps.2`. */
  path: string;
  step: Step;
  /** The condition steps that this one may depend on. */
  conditions: Step[];
}

/** Chooses the condition that must be true or false for a step to run. A step that has both gets a field for each. */
export function BranchFields(props: BranchFieldsProps) {
  if (props.step.when && props.step.unless) {
    return (
      <>
        <BranchSelect {...props} branches={["when"]} />
        <BranchSelect {...props} branches={["unless"]} />
      </>
    );
  }
  return <BranchSelect {...props} branches={["when", "unless"]} />;
}

/** The value of an option is a branch and a step's key, like `when check`. */
function BranchSelect({ form, path, step, conditions, branches }: BranchFieldsProps & { branches: Branch[] }) {
  const { t } = useTranslation("flows");
  const current = branches.find((branch) => step[branch]);
  const options = conditions.flatMap(({ key }) =>
    branches.map((branch) => ({
      value: `${branch} ${key}`,
      label: t(branch === "when" ? "isTrue" : "isFalse", { key }),
    })),
  );

  function choose(choice: string | null) {
    const [chosen, key = null] = choice?.split(" ") ?? [];
    for (const branch of branches) form.setFieldValue(`${path}.${branch}`, branch === chosen ? key : null);
  }

  return (
    <Select
      label={t("branch")}
      placeholder={t("always")}
      clearable
      allowDeselect={false}
      data={options}
      value={current ? `${current} ${step[current]}` : null}
      onChange={choose}
      error={branches.map((branch) => form.errors[`${path}.${branch}`]).find(Boolean)}
    />
  );
}
