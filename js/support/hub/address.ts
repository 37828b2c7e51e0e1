import { ArgumentError } from '../../index.js';
import { staysInFolder } from '../addresses.js';
import { show } from '../values.js';
import type { HubAddress } from './commit.js';
import { environment } from './host.web.js';
import { urlLocation } from './location.js';
import type { HubOptions } from './options.js';

export function parseUrl(op: string, address: string): URL {
  try {
    return new URL(address);
  } catch (cause) {
    throw new ArgumentError(`${op}: ${show(address)} is not a valid URL`, { cause });
  }
}

export function hubAddress(
  op: string,
  id: string,
  { endpoint, revision = 'main' }: HubOptions,
): [{ url: URL; file?: string }, HubAddress] {
  if (!/^\w[\w./-]*$/.test(id) || !staysInFolder(id)) {
    throw new ArgumentError(
      `${op}: source ${show(id)} is no Hugging Face id; a path must be absolute or start with '.'`,
    );
  }
  const hub = (endpoint ?? environment('HF_ENDPOINT') ?? 'https://huggingface.co').replace(/\/+$/, '');
  const parts = id.split('/');
  const repository = parts.splice(0, 2).join('/');
  const name = encodeURIComponent(revision);
  const at = (version: string) => urlLocation(parseUrl(op, [hub, repository, 'resolve', version, ...parts].join('/')));
  const location = at(name);
  const api = parseUrl(op, `${hub}/api/models/${repository}/revision/${name}`);
  return [location, { folderAt: (commit) => at(commit).url, api }];
}
