import { expect, type Locator, type Page } from "@playwright/test";

type Scope = Page | Locator;

const pageOf = (scope: Scope) => ("page" in scope ? scope.page() : scope);

/** A text field or a code editor by its whole label. */
export function field(scope: Scope, name: string) {
  return scope.getByRole("textbox", { name, exact: true });
}

/** Clicks a button, or a link that may look like one. */
export function press(scope: Scope, name: string) {
  const options = { name, exact: true };
  return scope.getByRole("button", options).or(scope.getByRole("link", options)).click();
}

/** Picks from a drop-down that is not the browser's own. */
export async function pick(scope: Scope, name: string, option: string | RegExp) {
  await scope.getByRole("combobox", { name, exact: true }).click();
  await pageOf(scope).getByRole("option", { name: option }).click();
}

export async function chooseFiles(scope: Scope, files: Record<string, string | Buffer>) {
  const payloads = Object.entries(files).map(([name, content]) => ({
    name,
    mimeType: "application/octet-stream",
    buffer: typeof content === "string" ? Buffer.from(content) : content,
  }));
  await scope.locator("input[type=file]").setInputFiles(payloads);
}

export function region(scope: Scope, name: string) {
  return scope.getByRole("region", { name, exact: true });
}

/** Saves the schedule in the editor, runs it from its pane, and opens that run. */
export async function createAndRun(page: Page) {
  await press(page, "Create schedule");
  const pane = page.getByRole("dialog");
  await press(pane, "Run now");
  await pane.locator('a[href^="/runs/"]').first().click();
}

/** Goes to an address within the running app, which is much quicker than loading it, and waits until all has arrived. */
export async function visit(page: Page, address: string) {
  let open = 0;
  const started = () => open++;
  const ended = () => open--;
  page.on("request", started).on("requestfinished", ended).on("requestfailed", ended);
  // By way of an address that is no screen, so that the last screen cannot be taken for this one.
  const nowhere = page.locator("main .tabler-icon-map-pin-off");
  await page.evaluate(() => history.pushState({}, "", "/nowhere"));
  await expect(nowhere).toBeVisible();
  await page.evaluate((to) => history.pushState({}, "", to), address);
  await expect(nowhere).toBeHidden();
  await expect(page.getByRole("heading", { level: 1, includeHidden: true }).first()).toBeAttached();
  // One part asks for the next, with short gaps, so it must stay quiet for a few looks.
  let quiet = 0;
  async function quietLooks() {
    const waiting = open > 0 || (await page.locator(".mantine-Skeleton-root").count()) > 0;
    quiet = waiting ? 0 : quiet + 1;
    return quiet;
  }
  await expect.poll(quietLooks, { intervals: [60] }).toBeGreaterThan(2);
  page.off("request", started).off("requestfinished", ended).off("requestfailed", ended);
}

/** Waits for the editor first, since the screen that led to it may have a Name field too. */
export async function nameSchedule(page: Page, name: string) {
  await field(region(page, "What runs"), "Name").fill(name);
}
