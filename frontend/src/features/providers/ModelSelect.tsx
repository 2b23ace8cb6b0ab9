import { Alert, Input, Select, Text } from "@mantine/core";
import { type ReactNode, useEffect, useEffectEvent } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { useViewer } from "@/api/viewer";
import { ButtonLink } from "@/ui/links";
import { Loading, QueryState } from "@/ui/QueryState";
import { ChatModelsQuery } from "./queries";

interface ModelSelectProps {
  value?: string | null;
  onChange(id: string): void;
  error?: ReactNode;
  disabled?: boolean;
  /** What else can be done while there is no model. */
  otherwise?: ReactNode;
}

/** Picks a chat model, by itself when there is only one, and says how to get one when there is none. */
export function ModelSelect({ value, onChange, error, disabled, otherwise }: ModelSelectProps) {
  const { t } = useTranslation("providers");
  const { admin } = useViewer();
  const query = useQuery({ query: ChatModelsQuery });
  const listed = query[0].data?.models;
  const onlyId = !value && listed?.length === 1 ? listed[0]?.id : undefined;
  const choose = useEffectEvent(onChange);
  useEffect(() => {
    if (onlyId) choose(onlyId);
  }, [onlyId]);

  return (
    <QueryState query={query} skeleton={<Loading rows={1} />}>
      {({ models }) =>
        models.length === 0 && !value ? (
          <Input.Wrapper error={error}>
            <Alert color="orange" title={t("select.none")} mb={error ? 4 : 0}>
              <Text size="sm">
                {t(admin ? "select.noneAdmin" : "select.noneUser")} {otherwise}
              </Text>
              {admin && (
                <ButtonLink to="/settings/providers" variant="default" size="xs" mt="xs">
                  {t("provider.add")}
                </ButtonLink>
              )}
            </Alert>
          </Input.Wrapper>
        ) : (
          <Select
            label={t("model.name")}
            placeholder={t(value ? "select.hidden" : "select.choose")}
            searchable
            allowDeselect={false}
            disabled={disabled}
            data={models.map(({ id, name, providerName }) => ({ value: id, label: `${name} (${providerName})` }))}
            value={value || null}
            onChange={(id) => id && onChange(id)}
            error={error}
          />
        )
      }
    </QueryState>
  );
}
