// Waiting for bytes, with a visitor's words for their not coming.
import { failedToStart, problem } from './problem.js';

/** After this long a silence, a download is called stalled. */
export const STALL_SECONDS = 4;
export const stalled = (label: string) => `${label}. Stalled: nothing is arriving. Still trying.`;

/** The playground shows the visitor whatever its worker's console is given later. */
const logError = console.error;

/** A script or a binary of the page that is fetched on demand. */
export const pagePart = <T>(arriving: Promise<T>): Promise<T> =>
  arriving.catch((error) => {
    logError(error);
    throw failedToStart();
  });

/** A file of data that comes with the page. `what` names it, as in “The sample”. */
export async function pageData(url: string, what: string, signal?: AbortSignal): Promise<Blob> {
  const response = await fetch(url, { signal }).catch(() => undefined);
  const data = response?.ok && (await response.blob().catch(() => undefined));
  if (!data) throw problem(`${what} did not arrive`, 'Check the connection, and try again.');
  return data;
}

export const bytesOf = (file: File): Promise<ArrayBuffer> =>
  file.arrayBuffer().catch(() => {
    throw problem(`${file.name} could not be read`, 'It may have changed or moved, or be a folder.');
  });
