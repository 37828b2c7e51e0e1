// What both runtimes share in the suite of tasks. bench/export_tasks.py writes the files.
import { fetchBytes } from './script.mjs';

export const readArray = async (url, Type) => new Type((await fetchBytes(url)).buffer);

export const readJob = async (folder) => JSON.parse(new TextDecoder().decode(await fetchBytes(`${folder}/job.json`)));

/** Texts are compared by how often each letter comes, so that one other word does not move all after it. */
const letterCounts = (text) => Array.from('abcdefghijklmnopqrstuvwxyz', (letter) => text.split(letter).length - 1);

/** `write` resolves to `{ text, tokens }`. With `perToken`, the whole time is shared among them. */
export function writingForm(write, perToken) {
  async function time() {
    const begin = performance.now();
    const { tokens } = await write();
    return (performance.now() - begin) / (perToken ? tokens : 1);
  }
  return { time, read: async () => letterCounts((await write()).text) };
}
