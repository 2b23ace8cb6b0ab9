import { describe, expect, test } from "vitest";

type Strings = { [key: string]: string | Strings };

const files = import.meta.glob<Strings>("./*/*.json", { import: "default", eager: true });
const pluralSuffix = /_(ordinal_)?(zero|one|two|few|many|other)$/;

function flatten(strings: Strings, prefix: string): [string, string][] {
  return Object.entries(strings).flatMap(([key, value]) =>
    typeof value === "string" ? [[prefix + key, value] as [string, string]] : flatten(value, `${prefix}${key}.`),
  );
}

/** Every string of a language by `namespace:key`. */
function catalog(language: string) {
  return new Map(
    Object.entries(files).flatMap(([path, strings]) => {
      const [, folder, namespace] = path.replace(/\.json$/, "").split("/");
      return folder === language ? flatten(strings, `${namespace}:`) : [];
    }),
  );
}

/** The placeholders of each key, over all its plural forms. A form may spell out its `count`. */
function placeholders(language: string) {
  const byKey: Record<string, string[]> = {};
  for (const [key, text] of catalog(language)) {
    const base = key.replace(pluralSuffix, "");
    const names = [...text.matchAll(/{{\s*(\w+)/g)].map((match) => match[1] ?? "").filter((name) => name !== "count");
    byKey[base] = [...new Set([...(byKey[base] ?? []), ...names])].sort();
  }
  return byKey;
}

describe.each(["en", "de", "ko"])("%s", (language) => {
  const strings = catalog(language);

  test.skipIf(language === "en")("has the keys and placeholders of English", () => {
    expect(placeholders(language)).toEqual(placeholders("en"));
  });

  test("has no empty string, and every plural form that it needs", () => {
    const forms = new Intl.PluralRules(language).resolvedOptions().pluralCategories;
    const plurals = [...strings.keys()].filter((key) => pluralSuffix.test(key) && !key.includes("_ordinal_"));
    const needed = plurals.flatMap((key) => forms.map((form) => key.replace(pluralSuffix, `_${form}`)));
    expect([...strings.keys(), ...needed].filter((key) => !strings.get(key)?.trim())).toEqual([]);
  });
});
