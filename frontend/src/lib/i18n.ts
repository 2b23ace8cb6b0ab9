import i18next, { type BackendModule, type ResourceKey } from "i18next";
import { initReactI18next } from "react-i18next";

/** Each language under its own name. */
export const languages = { en: "English", de: "Deutsch", ko: "한국어" };
export type Language = keyof typeof languages;

const storageKey = "belfry.language";
const features = import.meta.glob<ResourceKey>("../locales/*/*.json", { import: "default" });

const backend: BackendModule = {
  type: "backend",
  init() {},
  read(language, namespace, done) {
    const load = features[`../locales/${language}/${namespace}.json`];
    if (!load) return done(new Error(`no strings for ${language}/${namespace}`), false);
    load().then(
      (strings) => done(null, strings),
      (error) => done(error, true),
    );
  },
};

function preferredLanguage() {
  const wishes = [localStorage.getItem(storageKey), ...navigator.languages.map((tag) => tag.slice(0, 2))];
  return wishes.find((wish) => wish && wish in languages) ?? "en";
}

export function chooseLanguage(language: Language) {
  localStorage.setItem(storageKey, language);
  void i18next.changeLanguage(language);
}

i18next.on("languageChanged", (language) => {
  document.documentElement.lang = language;
});

/** Settles when the strings of the shell and of the first screen have arrived. */
export const stringsReady = i18next
  .use(backend)
  .use(initReactI18next)
  .init({
    lng: preferredLanguage(),
    // A test keeps every language complete, so none needs a second one loaded behind it.
    fallbackLng: false,
    ns: ["common", "schedules"],
    defaultNS: "common",
    fallbackNS: "common",
    // React escapes what it renders.
    interpolation: { escapeValue: false },
  });

// Once someone is at work, the other screens' strings are fetched, so that no part of a screen waits for its own.
addEventListener(
  "pointerdown",
  () => {
    const namespaces = Object.keys(features).flatMap((path) => path.match(/\/en\/(\w+)\.json$/)?.[1] ?? []);
    void i18next.loadNamespaces(namespaces);
  },
  { once: true },
);
