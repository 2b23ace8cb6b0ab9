import type { Account, Belfry } from "./belfry";

/** Imports a database named Shop, whose table `sales` has a region and an amount; the amounts add up to 42. */
export async function createShop(belfry: Belfry, account: Account) {
  const response = await fetch(`${belfry.url}/uploads?name=sales.csv`, {
    method: "POST",
    headers: { authorization: `Bearer ${account.token}` },
    body: "region,amount\nNorth,12\nSouth,30\n",
  });
  const { importTables } = await belfry.apiAs(account)<{ importTables: { database: { id: string } } }>(
    "mutation ($input: ImportTablesInput!) { importTables(input: $input) { database { id } } }",
    {
      input: { uploadId: (await response.json()).id, name: "Shop" },
    },
  );
  return importTables.database.id;
}
