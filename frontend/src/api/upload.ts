import { CombinedError } from "urql";

/** Sends a file to the server, where it waits for a mutation to name its id. */
export async function upload(file: File): Promise<{ id: string } | CombinedError> {
  try {
    const response = await fetch(`/uploads?${new URLSearchParams({ name: file.name })}`, {
      method: "POST",
      body: file,
    });
    const answer = await response.json();
    return response.ok ? answer : new CombinedError({ graphQLErrors: answer.errors });
  } catch (error) {
    return new CombinedError({ networkError: error instanceof Error ? error : undefined });
  }
}

/** An `upload` that sends each file once, so that a refused file can be tried again with other options. */
export function createUploader() {
  const sent = new WeakMap<File, { id: string }>();
  return async (file: File) => {
    const result = sent.get(file) ?? (await upload(file));
    if (!(result instanceof CombinedError)) sent.set(file, result);
    return result;
  };
}
