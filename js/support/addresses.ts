import { messageOf } from './values.js';

/** A URL as a message shows it. Its query and user name are left out, since they may hold a secret. */
export const showUrl = (url: URL): string =>
  url.host ? `${url.protocol}//${url.host}${url.pathname}` : `a ${url.protocol} URL`;

export const isHttp = (url: URL): boolean => /^https?:$/.test(url.protocol);

/** A drive letter is no scheme. */
export const hasScheme = (text: string): boolean => /^[a-z][a-z\d+.-]+:/i.test(text);

/** Why a request failed. Node hides the reason in the cause of a bare "fetch failed". */
export const networkReason = (error: unknown): string =>
  (error as { cause?: Error } | undefined)?.cause?.message || messageOf(error);

/** The length that a response announces for its body, unless that counts compressed bytes. */
export function announcedLength({ headers }: Response): number | undefined {
  const length = headers.get('content-length');
  return length && /^\d+$/.test(length) && !headers.has('content-encoding') ? Number(length) : undefined;
}

/** One file may name another only in or below its own folder. */
export const staysInFolder = (file: string): boolean =>
  !/[\\:\0\p{Surrogate}]/u.test(file) && file.split('/').every((part) => part !== '' && part !== '..');

/** The file of this name in the folder of `url`. It keeps the query, which may be the folder's signature. */
export const siblingUrl = (url: URL, file: string): URL =>
  new URL(`${file.replace(/[^/]+/g, encodeURIComponent)}${url.search}`, url);
