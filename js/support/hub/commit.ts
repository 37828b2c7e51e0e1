// Which commit a branch or tag of the hub stands for.
import { IOError } from '../../index.js';
import { Download, type DownloadOptions } from '../download.js';
import { readWhole } from './store.js';

/** A repository on a hub, at a revision. */
export interface HubAddress {
  /** The model's folder at a commit. */
  folderAt(commit: string): URL;
  /** The hub's description of the revision. */
  api: URL;
}

export const asCommit = (value: unknown): string | undefined =>
  typeof value === 'string' && /^[\da-f]{40}$/.test(value) ? value : undefined;

/**
 * The hub sets X-Repo-Commit on its own answer, which is mostly a redirect, and `fetch` shows only the last answer.
 * Small public files are redirected to an address that holds the commit.
 */
export const commitOf = ({ headers, url }: Response): string | undefined =>
  asCommit(headers.get('x-repo-commit')) ?? /\/api\/resolve-cache\/.*?\/([\da-f]{40})\//.exec(url)?.[1];

/**
 * For an `answer` that names no commit. Some mirrors name it only on HEAD, with which Node can also look at a redirect
 * itself. A browser cannot, and has the hub's API.
 */
export async function askForCommit(
  hub: HubAddress,
  file: URL,
  answer: Response,
  options: DownloadOptions,
): Promise<string | undefined> {
  try {
    const head = await Download.start(file, {
      ...options,
      init: { ...options.init, method: 'HEAD', redirect: 'manual' },
    });
    const commit = commitOf(head.response);
    if (commit || !(answer.redirected || answer.type === 'cors')) return commit;
    const description = await Download.start(hub.api, options);
    return description.response.ok ? asCommit(JSON.parse(await readWhole(description.chunks()))?.sha) : undefined;
  } catch (error) {
    // A mirror need have neither.
    if (error instanceof IOError || error instanceof SyntaxError) return undefined;
    throw error;
  }
}
