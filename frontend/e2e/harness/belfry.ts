import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect } from "@playwright/test";

export const binary = fileURLToPath(new URL("../../../bin/belfry", import.meta.url));

export interface Account {
  email: string;
  name: string;
  password: string;
  token: string;
}

/** Sends a GraphQL operation and returns its data; any error in the answer throws. */
export type Api = <Data = unknown>(query: string, variables?: object) => Promise<Data>;

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return port;
}

/** A real `belfry serve` on loopback, with a database of its own. */
export class Belfry {
  /** All that the server has printed. */
  output = "";
  private process?: ChildProcess;
  private firstAdmin?: Promise<Account>;

  private constructor(
    readonly url: string,
    readonly dataDir: string,
    readonly env: NodeJS.ProcessEnv,
  ) {}

  static async create(settings: Record<string, string>) {
    const address = `127.0.0.1:${await freePort()}`;
    const dataDir = await mkdtemp(join(tmpdir(), "belfry-e2e-"));
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("BELFRY_"));
    const env = { ...Object.fromEntries(inherited), BELFRY_LISTEN: address, BELFRY_DATA_DIR: dataDir, ...settings };
    return new Belfry(`http://${address}`, dataDir, env);
  }

  async start() {
    const server = spawn(binary, ["serve"], { env: this.env });
    this.process = server;
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (chunk) => {
        this.output += chunk;
      });
    }
    await once(server, "spawn");
    const ready = () =>
      fetch(`${this.url}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      );
    await expect
      .poll(async () => server.exitCode !== null || (await ready()), { intervals: [50], timeout: 60_000 })
      .toBe(true);
    if (server.exitCode !== null) throw new Error(`belfry serve ended:\n${this.output}`);
  }

  /** Stops the server and keeps its data, so that `start` brings it back at the same address. */
  async stop(signal: NodeJS.Signals = "SIGTERM") {
    const server = this.process;
    if (!server?.pid || server.exitCode !== null || server.signalCode !== null) return;
    server.kill(signal);
    await once(server, "exit");
  }

  async remove() {
    await this.stop("SIGKILL");
    await rm(this.dataDir, { recursive: true, force: true });
  }

  /** Runs a command of the binary on this installation and returns what it printed. */
  async cli(args: string[], input = "") {
    const command = promisify(execFile)(binary, args, { env: this.env });
    command.child.stdin?.end(input);
    return (await command).stdout.trim();
  }

  async createUser(name: string, { admin = false } = {}): Promise<Account> {
    const email = `${name.toLowerCase().replaceAll(/\W+/g, ".")}@example.com`;
    const password = "correct horse battery";
    await this.cli(
      ["user", "create", "--email", email, "--name", name, "--password-stdin", ...(admin ? ["--admin"] : [])],
      password,
    );
    return { email, name, password, token: await this.cli(["token", "create", "--email", email, "--name", "e2e"]) };
  }

  /** The first admin, created when first asked for. */
  admin() {
    this.firstAdmin ??= this.createUser("Admin", { admin: true });
    return this.firstAdmin;
  }

  apiAs({ token }: Pick<Account, "token">): Api {
    return async (query, variables) => {
      const response = await fetch(`${this.url}/graphql`, {
        method: "POST",
        headers: { "content-type": "application/json", authorization: `Bearer ${token}` },
        body: JSON.stringify({ query, variables }),
      });
      const { data, errors } = await response.json();
      if (errors) throw new Error(`${query}\n${JSON.stringify(errors)}`);
      return data;
    };
  }
}
