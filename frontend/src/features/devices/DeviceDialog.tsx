import { NativeSelect, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { useViewer } from "@/api/viewer";
import { optionsOf } from "@/lib/options";
import { FormDialog } from "@/ui/FormDialog";
import { NumberField } from "@/ui/NumberField";
import { type Device, Fleet, type Pool } from "./queries";
import type { Enrollment } from "./TokenDialog";

const Enroll = graphql(`
  mutation EnrollDevice($input: EnrollDeviceInput!) { enrollDevice(input: $input) { token device { id name } } }
`);
const Update = graphql(`
  mutation UpdateDevice($id: ID!, $input: UpdateDeviceInput!) { updateDevice(id: $id, input: $input) { id } }
`);

interface DeviceDialogProps {
  /** Absent to enroll a new one. */
  device?: Device;
  pools: Pool[];
  onToken(enrollment: Enrollment): void;
  onClose(): void;
}

function valuesOf(device?: Device, firstPool?: Pool) {
  return {
    name: device?.name ?? "",
    poolId: (device ? device.pool : firstPool)?.id ?? "",
    capacity: device?.capacity ?? 1,
  };
}

export function DeviceDialog({ device, pools, onToken, onClose }: DeviceDialogProps) {
  const { t } = useTranslation("devices");
  const { admin } = useViewer();
  const form = useForm({
    initialValues: valuesOf(device, pools[0]),
  });
  const enroll = useAction(Enroll, { form });
  const update = useEdit(Update, {
    form,
    stored: device,
    valuesOf,
    read: async ({ id }) => (await queryOnce(Fleet, {})).devices.find((one) => one.id === id),
  });

  const inputOf = (values: typeof form.values) => ({ ...values, capacity: Number(values.capacity) });
  const submit = form.onSubmit(async (typed) => {
    if (device) {
      if (await update.run((values) => ({ id: device.id, input: inputOf(values) }))) onClose();
      return;
    }
    const data = await enroll.run({ input: inputOf(typed) });
    if (!data) return;
    onClose();
    onToken(data.enrollDevice);
  });

  return (
    <FormDialog
      title={device ? t("editTitle", { name: device.name }) : t("enroll")}
      submitLabel={device ? undefined : t("enrollSubmit")}
      pending={enroll.pending || update.pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      <NativeSelect
        label={t("pool")}
        data={[...optionsOf(pools), ...(admin ? [{ value: "", label: t("noPool") }] : [])]}
        {...form.getInputProps("poolId")}
      />
      <NumberField
        label={t("capacity")}
        description={t("capacityHint")}
        min={1}
        whole
        {...form.getInputProps("capacity")}
      />
    </FormDialog>
  );
}
