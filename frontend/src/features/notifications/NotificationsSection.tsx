import { Accordion, Button, Group, NativeSelect, SimpleGrid, Switch, Text } from "@mantine/core";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { useViewer } from "@/api/viewer";
import { WithKindIcon } from "@/features/channels/WithKindIcon";
import { addressColumnOf } from "@/features/parameters/values";
import type { EditorSectionProps } from "@/features/schedules/editorSection";

import type { FieldErrors } from "@/lib/errors";
import { languages } from "@/lib/i18n";
import { oneOf } from "@/lib/search";
import { NameCell } from "@/ui/DataTable";
import { IconButton } from "@/ui/IconButton";
import { TextLink } from "@/ui/links";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { type Draft, kindOf } from "./DestinationFields";
import { NotificationFields } from "./NotificationFields";
import { resultFields, sampleOf } from "./outputSchema";
import { TemplateInput } from "./TemplateInput";
import { usePreview } from "./usePreview";

const NotificationsEditor = graphql(`
  query NotificationsEditor($agentId: ID!, $agent: Boolean!) {
    channels { id name kind }
    deliverySetup { imagesReachable }
    agent(id: $agentId) @include(if: $agent) { id outputSchema }
  }
`);

type Loaded = ResultOf<typeof NotificationsEditor>;

const maxNotifications = 20;
const defaultTitle = "[{{schedule_name}}] {{result.title}}";

interface NotificationsSectionProps extends EditorSectionProps {
  /** The variables by which a message links to its result. They depend on the kind of target. */
  linkVariables: string[];
}

export default function NotificationsSection(props: NotificationsSectionProps) {
  const { t } = useTranslation("notifications");
  const { input } = props;
  const agentId = input.target && "agentId" in input.target ? input.target.agentId : undefined;
  const query = useQuery({
    query: NotificationsEditor,
    variables: { agentId: agentId ?? "", agent: !!agentId },
  });
  return (
    <Section title={t("title")} description={t("intro")}>
      <QueryState query={query}>{(loaded) => <Fields {...props} loaded={loaded} />}</QueryState>
    </Section>
  );
}

function errorsOf(errors: FieldErrors, place: number): FieldErrors {
  const prefix = `notifications.${place}.`;
  const own = Object.entries(errors).filter(([field]) => field.startsWith(prefix));
  return Object.fromEntries(own.map(([field, message]) => [field.slice(prefix.length), message]));
}

function Fields({
  stored,
  linkVariables,
  input,
  onChange,
  errors,
  loaded,
}: NotificationsSectionProps & { loaded: Loaded }) {
  const { t } = useTranslation("notifications");
  const { admin } = useViewer();
  const { channels, agent, deliverySetup } = loaded;
  const drafts: Draft[] = input.notifications ?? [];
  const titleTemplate = input.titleTemplate ?? "";

  const [chosen, setChosen] = useState<string | null>(null);

  // When an error arrives, the notification that it is about opens.
  const faulty = drafts.findIndex((_, place) => Object.keys(errorsOf(errors, place)).length > 0);
  const [shownFaulty, setShownFaulty] = useState(-1);
  if (faulty !== shownFaulty) {
    setShownFaulty(faulty);
    if (faulty >= 0) setChosen(String(faulty));
  }

  const fields = resultFields(agent?.outputSchema);
  const context = {
    scheduleId: stored?.id,
    scheduleName: input.name || t("sampleName"),
    prompt: input.prompt ?? "",
    titleTemplate,
    sampleResult: fields.length > 0 ? JSON.stringify(sampleOf(agent?.outputSchema)) : t("sampleResult"),
  };
  const title = usePreview({ ...context, kind: "EMAIL" });

  const variables = [
    "schedule_name",
    "prompt",
    "result",
    "last_result",
    "completed_at",
    "date",
    "status",
    ...linkVariables,
    ...(input.target && "watch" in input.target && input.target.watch?.condition ? ["values"] : []),
    ...fields,
  ];

  /** A mail with no recipients yet goes to the addresses in the audience's list. No other kind has recipients. */
  function addressed(draft: Draft): Draft {
    if (kindOf(draft, channels) !== "EMAIL") return { ...draft, recipients: [] };
    const column = addressColumnOf(input.audienceRows);
    return column && !draft.recipients?.length ? { ...draft, recipients: [`{{params.${column}}}`] } : draft;
  }

  function add() {
    onChange({ notifications: [...drafts, addressed({ channelId: channels[0]?.id, when: "ALWAYS" })] });
    setChosen(String(drafts.length));
  }

  function change(place: number, draft: Draft) {
    const moved = draft.channelId !== drafts[place]?.channelId;
    onChange({ notifications: drafts.with(place, moved ? addressed(draft) : draft) });
  }

  function remove(place: number) {
    onChange({ notifications: drafts.toSpliced(place, 1) });
    setChosen(null);
  }

  return (
    <>
      <TemplateInput
        label={t("titleTemplate")}
        description={title.message ? t("titleReads", { title: title.message.parts[0]?.title }) : t("titleHint")}
        placeholder={defaultTitle}
        variables={[...new Set(["schedule_name", "result.title", "date", "completed_at", ...fields])]}
        value={titleTemplate}
        onChange={(titleTemplate) => onChange({ titleTemplate })}
        error={title.errors.titleTemplate ?? errors.titleTemplate}
      />
      {drafts.length > 0 && (
        <Accordion
          variant="contained"
          chevronPosition="left"
          value={chosen}
          onChange={setChosen}
          transitionDuration={0}
        >
          {drafts.map((draft, place) => {
            const key = String(place);
            const storedHost = stored?.notifications.find(({ id }) => id === draft.id)?.urlHost;
            const name = channels.find(({ id }) => id === draft.channelId)?.name ?? (storedHost || t("direct"));
            return (
              <Accordion.Item key={key} value={key} bg="transparent">
                <Group gap={0} pr="xs" wrap="nowrap">
                  <Accordion.Control styles={{ label: { paddingBlock: 8 } }}>
                    <WithKindIcon kind={kindOf(draft, channels)}>
                      <NameCell name={name} detail={t(`when.${draft.when ?? "ALWAYS"}`)} />
                    </WithKindIcon>
                  </Accordion.Control>
                  <IconButton icon={IconTrash} label={t("removeNamed", { name })} onClick={() => remove(place)} />
                </Group>
                <Accordion.Panel>
                  {chosen === key && (
                    <NotificationFields
                      draft={draft}
                      onChange={(patch) => change(place, { ...draft, ...patch })}
                      channels={channels}
                      storedHost={storedHost}
                      errors={errorsOf(errors, place)}
                      context={context}
                      variables={variables}
                      resultFields={fields}
                      imagesReachable={deliverySetup.imagesReachable}
                    />
                  )}
                </Accordion.Panel>
              </Accordion.Item>
            );
          })}
        </Accordion>
      )}
      {drafts.length > 0 && (
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="lg" verticalSpacing="sm">
          <NativeSelect
            label={t("language")}
            description={t("languageHint")}
            value={input.language ?? "EN"}
            data={Object.entries(languages).map(([code, label]) => ({ value: code.toUpperCase(), label }))}
            onChange={(event) => onChange({ language: oneOf(event.currentTarget.value, ["EN", "DE", "KO"]) })}
          />
          <Switch
            label={t("field.skipEmpty")}
            description={t("skipEmptyHint")}
            checked={input.skipEmpty ?? false}
            onChange={(event) => onChange({ skipEmpty: event.currentTarget.checked })}
          />
        </SimpleGrid>
      )}
      <Group gap="sm">
        <Button
          variant="default"
          leftSection={<IconPlus size={16} aria-hidden />}
          disabled={drafts.length >= maxNotifications}
          onClick={add}
        >
          {t("addNotification")}
        </Button>
        <Text size="sm" c={errors.notifications ? "red" : "dimmed"}>
          {errors.notifications ?? (drafts.length === 0 && t("nobodyTold"))}{" "}
          {channels.length === 0 &&
            (admin ? (
              <TextLink to="/settings/channels" target="_blank" underline="always">
                {t("registerChannel")}
              </TextLink>
            ) : (
              t("askForChannel")
            ))}
        </Text>
      </Group>
    </>
  );
}
