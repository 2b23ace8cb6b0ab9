import { AxeBuilder } from "@axe-core/playwright";
import { type BrowserContext, test as base, expect, type Page } from "@playwright/test";
import { type Account, type Api, Belfry } from "./belfry";
import { ModelServer, Receiver } from "./servers";

export { binary } from "./belfry";
export * from "./controls";
export { type Account, type Api, expect };

interface Fixtures {
  /** `BELFRY_…` settings for the server: `test.use({ settings: { … } })`. */
  settings: Record<string, string>;
  /** False leaves the installation without any user, and the page signed out. */
  signedIn: boolean;
  /** Each test has a server and a database of its own. */
  belfry: Belfry;
  admin: Account;
  /** GraphQL as the admin. */
  api: Api;
  llm: ModelServer;
  /** The id of a model that `llm` serves. */
  modelId: string;
  receiver: Receiver;
  /** What the browser complained of. The test fails unless it is empty at the end. */
  faults: string[];
  /** A page in a browser context of its own, signed in as the account if one is given. */
  openAs(account?: Account): Promise<Page>;
}

// The browser itself logs a refused request or a lost connection; the app's handling of it is what tests check.
const networkNoise = /^(Failed to load resource|WebSocket connection to)/;

function watch(context: BrowserContext, origin: string, faults: string[]) {
  // A violation of the Content-Security-Policy arrives here too.
  context.on("console", (message) => {
    if (message.type() === "error" && !networkNoise.test(message.text())) faults.push(`console: ${message.text()}`);
  });
  context.on("weberror", (error) => faults.push(`uncaught: ${error.error().stack}`));
  context.on("request", (request) => {
    const url = new URL(request.url());
    const elsewhere = url.protocol.startsWith("http") && url.origin !== origin;
    if (elsewhere && !request.isNavigationRequest()) faults.push(`request to another origin: ${url}`);
  });
}

/** Fills in the sign-in form that the page shows. */
export async function signIn(page: Page, { email, password }: Pick<Account, "email" | "password">) {
  await page.getByRole("textbox", { name: "Email" }).fill(email);
  await page.getByRole("textbox", { name: "Password" }).fill(password);
  await page.getByRole("button", { name: "Sign in", exact: true }).click();
  await expect(page.getByRole("textbox", { name: "Password" })).toBeHidden();
}

async function startSession(context: BrowserContext, url: string, { email, password }: Account) {
  await expect(await context.request.post(`${url}/auth/sign-in`, { data: { email, password } })).toBeOK();
}

export const test = base.extend<Fixtures>({
  settings: [{}, { option: true }],
  signedIn: [true, { option: true }],

  belfry: async ({ settings }, use, info) => {
    const belfry = await Belfry.create(settings);
    try {
      await belfry.start();
      await use(belfry);
      if (info.status !== info.expectedStatus) await info.attach("server log", { body: belfry.output.slice(-4000) });
    } finally {
      await belfry.remove();
    }
  },
  baseURL: ({ belfry }, use) => use(belfry.url),
  admin: async ({ belfry }, use) => use(await belfry.admin()),
  api: ({ belfry, admin }, use) => use(belfry.apiAs(admin)),

  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  llm: async ({}, use) => {
    const server = await new ModelServer().start();
    await use(server);
    server.stop();
  },
  // biome-ignore lint/correctness/noEmptyPattern: as above
  receiver: async ({}, use) => {
    const server = await new Receiver().start();
    await use(server);
    server.stop();
  },
  modelId: async ({ api, llm }, use) => {
    const { createProvider } = await api<{ createProvider: { id: string } }>(
      "mutation ($input: CreateProviderInput!) { createProvider(input: $input) { id } }",
      { input: { name: "Local", kind: "OPENAI_COMPATIBLE", baseUrl: llm.baseUrl } },
    );
    const { createModel } = await api<{ createModel: { id: string } }>(
      "mutation ($input: CreateModelInput!) { createModel(input: $input) { id } }",
      { input: { providerId: createProvider.id, name: llm.model, everyone: true, inputPrice: 3, outputPrice: 15 } },
    );
    await use(createModel.id);
  },

  // biome-ignore lint/correctness/noEmptyPattern: as above
  faults: async ({}, use) => {
    const faults: string[] = [];
    await use(faults);
    expect(faults).toEqual([]);
  },
  context: async ({ context, belfry, signedIn, faults }, use) => {
    watch(context, belfry.url, faults);
    if (signedIn) await startSession(context, belfry.url, await belfry.admin());
    await use(context);
  },
  openAs: async ({ browser, belfry, faults }, use) => {
    const contexts: BrowserContext[] = [];
    await use(async (account) => {
      const context = await browser.newContext();
      contexts.push(context);
      watch(context, belfry.url, faults);
      if (account) await startSession(context, belfry.url, account);
      return context.newPage();
    });
    for (const context of contexts) await context.close();
  },
});

/** Creates a schedule, by default one that fires daily at 09:00 UTC, and returns its id. */
export async function createSchedule(api: Api, input: { name: string; target: object; [field: string]: unknown }) {
  return create(api, "Schedule", { trigger: { cron: { expression: "0 9 * * *" } }, ...input });
}

/** Creates a thing of a type such as Agent, and returns its id. */
export async function create(api: Api, type: string, input: object) {
  const query = `mutation ($input: Create${type}Input!) { it: create${type}(input: $input) { id } }`;
  return (await api<{ it: { id: string } }>(query, { input })).it.id;
}

/** Runs a schedule now, waits until the run has the status, and returns the run's id. */
export async function runNow(api: Api, scheduleId: string, status = "COMPLETED") {
  const started = await api<{ runNow: { id: string } }>("mutation ($id: ID!) { runNow(scheduleId: $id) { id } }", {
    id: scheduleId,
  });
  const { id } = started.runNow;
  const read = () => api("query ($id: ID!) { run(id: $id) { status reason { message } } }", { id });
  await expect.poll(read, { intervals: [50, 100, 250] }).toMatchObject({ run: { status } });
  return id;
}

/** Fails on any serious or critical fault that axe finds in what the page shows now. */
export async function expectAccessible(page: Page) {
  expect(await seriousFaults(page)).toEqual([]);
}

export async function seriousFaults(page: Page) {
  // Half-faded text has too little contrast.
  await page.waitForFunction(() =>
    document
      .getAnimations()
      .every((animation) => animation.playState !== "running" || animation.effect?.getTiming().iterations === Infinity),
  );
  // The only frame is that of a mail, which runs no script, and so not axe's either.
  const { violations } = await new AxeBuilder({ page })
    .options({
      iframes: false,
      resultTypes: ["violations"],
      rules: { "label-content-name-mismatch": { enabled: true } },
    })
    .setLegacyMode()
    .analyze();
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
}
