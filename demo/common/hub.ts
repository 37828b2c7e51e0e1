// Where models come from, and what getting one would cost.

/** A Hugging Face id or an absolute address, and the hub that an id is looked up on. */
export interface ModelAddress {
  source: string;
  endpoint: string;
}

export const CACHE = 'fourlane-models';

/** The file of a model's weights that arrives last. */
export const LAST_WEIGHTS = /(\bmodel\.safetensors|-(\d+)-of-\2\.safetensors|\.gguf)$/i;

export const isUrl = (source: string) => /^https?:/i.test(source);

/** A model's address is `before`, a version if it is on the hub, and `after`. */
function partsOf({ source, endpoint }: ModelAddress): { before: string; version: string; after: string } {
  if (isUrl(source)) return { before: source.split('?')[0].replace(/\/+$/, ''), version: '', after: '' };
  const [owner, name, ...inside] = source.split('/').filter(Boolean);
  const before = [endpoint, owner, name, 'resolve/'].filter(Boolean).join('/');
  return { before, version: 'main', after: inside.map((part) => `/${part}`).join('') };
}

/** Whether the browser has the model's weights from an earlier visit. */
export async function isCached(address: ModelAddress): Promise<boolean> {
  const { before, version, after } = partsOf(address);
  const isItsWeights = ({ url }: Request) => {
    const path = url.split('?')[0];
    if (!path.startsWith(before) || !LAST_WEIGHTS.test(path)) return false;
    const rest = path.slice(before.length).replace(version && /^[^/]+/, '');
    return rest === after || rest.slice(0, rest.lastIndexOf('/')) === after;
  };
  try {
    return (await (await caches.open(CACHE)).keys()).some(isItsWeights);
  } catch {
    return false; // A private window may have no cache.
  }
}

/**
 * The bytes of a model's weights and tokenizer, beside which its settings are negligible. It is 0 where there is no
 * such model, and NaN where the server does not tell.
 */
export async function downloadSize(address: ModelAddress, signal: AbortSignal): Promise<number> {
  const { before, version, after } = partsOf(address);
  const query = /\?.*/.exec(address.source)?.[0] ?? '';
  const ask = (file: string, method: string) => fetch(before + version + after + file + query, { method, signal });
  async function sizeOf(file: string): Promise<number> {
    const { ok, status, headers } = await ask(file, 'HEAD');
    if (!ok) return status === 401 || status === 404 ? 0 : NaN;
    return Number(headers.get('content-length') ?? NaN);
  }
  async function sizeOfShards(): Promise<number> {
    const index = await ask('/model.safetensors.index.json', 'GET');
    return index.ok ? Number((await index.json().catch(() => undefined))?.metadata?.total_size) : 0;
  }
  if (/\.gguf$/i.test(before + after)) return sizeOf('');
  const [whole, tokenizer] = await Promise.all([sizeOf('/model.safetensors'), sizeOf('/tokenizer.json')]);
  const weights = whole === 0 ? await sizeOfShards() : whole;
  return weights && weights + tokenizer;
}
