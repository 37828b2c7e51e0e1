/** Where a model's files are. `file` is set if the source named one file and not a folder. */
export type Location = ({ path: string } | { url: URL }) & { file?: string };

/** A URL names a file if it ends in .gguf, and else a folder. */
export function urlLocation(url: URL): { url: URL; file?: string } {
  const file = /[^/]*\.gguf$/i.exec(url.pathname)?.[0];
  const folder = new URL(url);
  if (!file && !folder.pathname.endsWith('/')) folder.pathname += '/';
  return { url: folder, file };
}
