import { STALL_SECONDS, stalled } from '../common/arrival.js';
import { asBytes } from '../common/format.js';
import { downloadSize, isCached, isUrl, type ModelAddress } from '../common/hub.js';
import { problem } from '../common/problem.js';
import type { JobWatch } from './activity.js';
import { element, field, find } from './dom.js';

/** A download below this is not worth a question. */
const SMALL_BYTES = 5e6;
const HUB_ID = /^\w[\w.-]*(\/\w[\w.-]*)*\/?$/;
/** The page of a model, or of a folder or a file in it, as a browser's address bar has it. */
const HUB_PAGE =
  /^(?:https?:\/\/)?(?:www\.)?(?:huggingface|hf)\.co\/([\w.-]+\/[\w.-]+)(?:\/(?:tree|blob)\/main(\/[^?#]*)?)?\/?(?:[?#].*)?$/;
/** One who names such a file means its folder. */
const FOLDERS_FILE = /\/(model\.safetensors|config\.json)$/;

/** The hub, unless the page's address names a mirror, as in `?hub=http://localhost:8080`. */
const endpoint = (new URLSearchParams(location.search).get('hub') ?? 'https://huggingface.co').replace(/\/+$/, '');

/** A path is made absolute here, because a worker has an address of its own. */
function addressOf(typed: string): ModelAddress | undefined {
  const source = typed.replace(HUB_PAGE, '$1$2').replace(FOLDERS_FILE, '');
  if (HUB_ID.test(source)) return { source, endpoint };
  try {
    return isUrl(source) || /^[./]/.test(source)
      ? { source: new URL(source, location.href).href, endpoint }
      : undefined;
  } catch {
    return undefined;
  }
}

const nameOf = (source: string) => source.split('?')[0].split('/').filter(Boolean).at(-1) ?? 'none';

/**
 * A panel's `.model` block: which model it uses, and what that costs to get. The sizes of the models in its list are
 * written there, so that the page asks no server anything before the visitor does.
 */
export class ModelChoice {
  readonly #field: HTMLInputElement;
  readonly #summary: HTMLElement;
  readonly #sizes = new Map<string, number>();
  /** The models that the visitor has agreed to download. */
  readonly #agreed = new Set<string>();
  #loaded?: string;

  constructor(section: HTMLElement) {
    this.#field = field(section, 'model');
    this.#summary = find(section, '.model summary');
    for (const { value, dataset } of this.#field.list?.options ?? []) this.#sizes.set(value, Number(dataset.bytes));
    this.#field.oninput = () => this.#describe();
    void this.#describe();
  }

  get source(): string {
    return this.#field.value.trim();
  }

  set source(source: string) {
    this.#field.value = source;
    void this.#describe();
  }

  /** In words, what getting a model of the list would take. */
  async costOf(source: string): Promise<string> {
    const address = addressOf(source);
    if (address && (await isCached(address))) return 'kept in this browser';
    if (source === this.#loaded) return 'loaded';
    const bytes = this.#sizes.get(source);
    return bytes ? `${asBytes(bytes)} to download` : 'size not known yet';
  }

  /**
   * Runs `work` with the chosen model. A large download waits for the visitor's word, unless its size was on the page
   * and `isAsked`: a press of the panel's button is a word, and a dropped file is not.
   */
  async use<T>(watch: JobWatch, work: (address: ModelAddress) => Promise<T>, { isAsked = true } = {}): Promise<T> {
    const { source } = this;
    const address = addressOf(source);
    if (!address) {
      const advice = `Give a name such as ${this.#field.defaultValue}, or an address that starts with https://.`;
      throw problem('That is not a model’s name or address', advice);
    }
    const isAgreed = this.#agreed.has(source) || (isAsked && this.#sizes.get(source));
    if (!isAgreed && !(await isCached(address))) await this.#ask(source, address, watch);
    this.#agreed.add(source);
    try {
      const result = await work(address);
      this.#loaded = source;
      await this.#describe();
      return result;
    } catch (error) {
      // The cache may be busy with the download for seconds yet, and Cancel must not wait for it.
      void this.#describe();
      throw error;
    }
  }

  async #ask(source: string, address: ModelAddress, { signal, onProgress, confirm }: JobWatch): Promise<void> {
    if (!this.#sizes.get(source)) {
      const label = 'Asking how large the model is';
      onProgress({ label });
      const timer = setTimeout(() => onProgress({ label: stalled(label) }), 1000 * STALL_SECONDS);
      const unreachable = () => {
        throw problem('The model’s server does not answer', 'Check the connection, and the model’s name or address.');
      };
      const asking = downloadSize(address, signal).finally(() => clearTimeout(timer));
      this.#sizes.set(source, await asking.catch(unreachable));
      await this.#describe();
    }
    const bytes = this.#sizes.get(source)!;
    if (bytes < SMALL_BYTES) return;
    const name = nameOf(address.source);
    if (bytes) await confirm(`This needs ${name}, a download of ${asBytes(bytes)}.`, `Download ${asBytes(bytes)}`);
    else await confirm(`The server does not say how large ${name} is.`, 'Download anyway');
  }

  async #describe(): Promise<void> {
    const { source } = this;
    const name = `Model: ${nameOf(addressOf(source)?.source ?? source)}`;
    // Until the cache answers, the last model's cost must not stand for this one's.
    if (!this.#summary.textContent.startsWith(`${name},`)) this.#summary.textContent = name;
    const cost = await this.costOf(source);
    if (source === this.source) this.#summary.replaceChildren(`${name}, `, element('strong', {}, cost));
  }
}
