import { MantineProvider } from "@mantine/core";
import i18next from "i18next";
import { renderToStaticMarkup } from "react-dom/server";
import { I18nextProvider } from "react-i18next";
import { expect, test, vi } from "vitest";
import { formatDuration, hour } from "@/lib/format";
import { merge } from "@/lib/merge";
import common from "@/locales/en/common.json";
import { TheirChanges } from "./TheirChanges";

// No form is open, so no field has a label of its own.
vi.stubGlobal("CSS", { escape: String });
vi.stubGlobal("document", { querySelectorAll: () => [] });

await i18next.init({ lng: "en", defaultNS: "common", resources: { en: { common } } });

function notice(base: object, theirs: object, sources: unknown[] = []) {
  return renderToStaticMarkup(
    <I18nextProvider i18n={i18next}>
      <MantineProvider withCssVariables={false} withGlobalClasses={false}>
        <TheirChanges changes={merge(base, base, theirs).changes} blind={[]} sources={sources} />
      </MantineProvider>
    </I18nextProvider>,
  );
}

test("an id is shown by its name, or not at all", () => {
  const flowId = "flw_06fq8y7w3hr4d9k2m5n0p1t6vc";
  const [base, theirs] = [{ target: {} }, { target: { flowId } }];
  expect(notice(base, theirs, [{ id: flowId, name: "Sales" }])).toContain("Flow: now “Sales”");
  expect(notice(base, theirs)).toContain("Flow: changed");
});

test("an interval is shown as a duration", () => {
  const every = (hours: number) => ({ trigger: { interval: { every: hours * hour } } });
  expect(notice(every(1), every(2))).toContain(`Every: now “${formatDuration(2 * hour)}”`);
});
