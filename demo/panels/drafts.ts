// What the playground's editor shows: an example, or the visitor's own code, which the browser keeps.
import { SNIPPETS } from './snippets.js';

const OWN = 'Your code';
const KEY = 'fourlane-playground';
const BLANK = '// What you write is kept in this browser.\n';
const MOST_EARLIER = 20;
const EXAMPLES = new Map(Object.entries(SNIPPETS));

interface Kept {
  title: string;
  own: string;
  /** Own code whose place an edited example has taken, the latest last. */
  earlier: string[];
}

function recall(): Partial<Kept> {
  try {
    return JSON.parse(localStorage.getItem(KEY) ?? '{}');
  } catch {
    return {};
  }
}

export class Drafts {
  static readonly TITLES = [...EXAMPLES.keys(), OWN];
  readonly #kept: Kept = { title: Drafts.TITLES[0], own: BLANK, earlier: [], ...recall() };

  get title(): string {
    return this.isOwn ? OWN : this.#kept.title;
  }

  get isOwn(): boolean {
    return !EXAMPLES.has(this.#kept.title);
  }

  get code(): string {
    return EXAMPLES.get(this.#kept.title) ?? this.#kept.own;
  }

  get hasEarlier(): boolean {
    return this.isOwn && this.#kept.earlier.length > 0;
  }

  open(title: string): void {
    this.#keep({ title });
  }

  /** An example that is edited becomes the visitor's own code, and what was there is set aside. */
  edit(code: string): void {
    if (code === this.code) return;
    const { own, earlier } = this.#kept;
    const isDisplaced = !this.isOwn && ![code, BLANK, ...EXAMPLES.values()].includes(own);
    this.#keep({ title: OWN, own: code, earlier: isDisplaced ? [...earlier, own].slice(-MOST_EARLIER) : earlier });
  }

  /** Brings back the code that was set aside last. Going on comes round to the present one. */
  goBack(): void {
    const { own, earlier } = this.#kept;
    this.#keep({ own: earlier.at(-1) ?? own, earlier: [own, ...earlier.slice(0, -1)] });
  }

  #keep(change: Partial<Kept>): void {
    Object.assign(this.#kept, change);
    try {
      localStorage.setItem(KEY, JSON.stringify(this.#kept));
    } catch {
      // Storage is full or forbidden. The code still lasts as long as the page.
    }
  }
}
