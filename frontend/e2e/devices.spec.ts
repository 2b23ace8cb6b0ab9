import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  binary,
  createAndRun,
  expect,
  expectAccessible,
  field,
  nameSchedule,
  pick,
  press,
  region,
  test,
} from "./harness";

test("a script runs on an enrolled device, with its log live and its secret masked", async ({ page, belfry }) => {
  await page.goto("/devices");
  await press(page, "New pool");
  await field(page, "Name").fill("Office");
  await press(page, "Save");
  await expect(page.getByRole("table", { name: "Pools" })).toContainText("Office");
  await press(page, "Enroll a device");
  await field(page, "Name").fill("Desk 1");
  await press(page, "Enroll");
  const token = await field(page, "Token").inputValue();
  const runner = spawn(binary, ["runner", "--server", belfry.url, "--grace", "0s"], {
    env: { ...belfry.env, BELFRY_RUNNER_TOKEN: token },
    stdio: "ignore",
  });
  const ended = once(runner, "exit");
  try {
    await expect(page.getByRole("dialog")).toContainText("Connected");
    await press(page, "Done");
    await expect(page.getByRole("table", { name: "Devices" })).toContainText("Idle");

    const gate = join(belfry.dataDir, "go-on");
    await page.goto("/scripts/new");
    await field(page, "Name").fill("Invoices");
    await field(page, "Source").fill(
      `echo "started with $KEY"; until [ -e '${gate}' ]; do sleep 0.1; done; echo finished`,
    );
    await press(page, "Add a secret");
    await field(page, "Variable").fill("KEY");
    await field(page, "Value").fill("hunter2hunter2");
    await expectAccessible(page);
    await press(page, "Save");
    await press(page, "Schedule it");
    await nameSchedule(page, "Post invoices");
    await pick(page, "Pool", "Office");
    await expect(page.getByText("It could start now")).toBeVisible();
    await createAndRun(page);

    const log = page.getByRole("log");
    await expect(log).toContainText("started with");
    await expect(log).not.toContainText("hunter2");
    await expectAccessible(page);
    await page.getByRole("navigation").getByRole("link", { name: "Queue" }).click();
    await expect(page.getByRole("table")).toContainText(/Post invoices.*Desk 1/);
    await page.goBack();
    await expect(log).toContainText("started with");
    await writeFile(gate, "");
    await expect(log).toContainText("finished");
    await expect(region(page, "Result")).toContainText("finished");
  } finally {
    runner.kill();
    await ended;
  }
});

test("a scheduler user's checklist says what is still missing", async ({ page, api }) => {
  await api('mutation { createGroup(input: { name: "Bots" }) { id } createPool(input: { name: "Office" }) { id } }');
  await page.goto("/scheduler-users");
  await press(page, "New run-as user");
  await field(page, "Name").fill("Bot 1");
  await press(page, "Save");
  await expect(region(page, "Run-as users")).toContainText("No credential");
  await press(page, "New scheduler user");
  await field(page, "Name").fill("Finance bots");
  await pick(page, "Scheduler role", "Bots");
  await pick(page, "Run-as users", "Bot 1");
  await field(page, "Name").click();
  await pick(page, "Pools", "Office");
  await field(page, "Name").click();
  await expectAccessible(page);
  await press(page, "Save");
  await expect(region(page, "Finance bots")).toContainText("Enroll a device in one of its pools");
  await expectAccessible(page);
});
