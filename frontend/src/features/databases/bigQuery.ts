export function isBigQuery(address: string) {
  return /^\s*bigquery:/i.test(address);
}

/** Puts a service account's key file into a BigQuery address, in place of any that it has. */
export function withKey(address: string, key: string) {
  if (!isBigQuery(address) || key.trim() === "") return address;
  const [path, ...query] = address.trim().split("?");
  const options = new URLSearchParams(query.join("?"));
  const bytes = new TextEncoder().encode(key.trim());
  options.set("credentials_base64", btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")));
  return `${path}?${options}`;
}

export function isServiceAccountKey(key: string) {
  try {
    return JSON.parse(key).type === "service_account";
  } catch {
    return false;
  }
}
