export interface Folder {
  id: string;
  revision?: string;
  name: string;
  parentId: string | null;
}

/** The folders from the top down to `id`, as far as the viewer may see them. */
export function ancestry<F extends Folder>(folders: readonly F[], id: string | null | undefined): F[] {
  const folder = folders.find((candidate) => candidate.id === id);
  return folder ? [...ancestry(folders, folder.parentId), folder] : [];
}

/** "Finance / Reports", with `name` at its end when given. */
export function pathOf(folders: readonly Folder[], id: string | null, name?: string): string {
  return [...ancestry(folders, id).map((folder) => folder.name), ...(name ? [name] : [])].join(" / ");
}

/** The folder under which a thing is listed. What is shared from inside an unseen folder stands at the top. */
export function shownIn(folders: readonly Folder[], parentId: string | null): string | undefined {
  return folders.find(({ id }) => id === parentId)?.id;
}

/** The folders to choose from, by path, after the top. */
export function folderOptions(folders: readonly Folder[], choices: readonly Folder[], top: string) {
  const named = choices.map(({ id }) => ({ value: id, label: pathOf(folders, id) }));
  return [{ value: "", label: top }, ...named.sort((a, b) => a.label.localeCompare(b.label))];
}
