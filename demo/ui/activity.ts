import type { Progress, Watch } from '../common/protocol.js';
import { element, find } from './dom.js';

/** What a job can show while it runs. */
export interface JobWatch extends Required<Omit<Watch, 'onUpdate'>> {
  /** Resolves once the visitor has pressed the button that says `answer`. */
  confirm(question: string, answer: string): Promise<void>;
}

/** Does a panel's work, and may resolve to a sentence about it. */
export type Job = (watch: JobWatch) => Promise<string | void>;

/** A job that has told nothing after this long gets a bar and Cancel anyway. */
const SLOW_MS = 600;
/** Where base.css puts a panel's columns under each other. */
const NARROW = '(max-width: 52rem)';

const button = (label: string, onclick: () => void) => element('button', { type: 'button', onclick }, label);

function isInView(part: Element): boolean {
  const { top, bottom } = part.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** A panel's status line: progress with a way to cancel, then a summary, or the error with a way to try again. */
export class Activity {
  readonly #status = element('p', { className: 'note', role: 'status' });
  readonly #bar = element('progress', { hidden: true, ariaLabel: 'Progress' });
  readonly #cancel = Object.assign(
    button('Cancel', () => this.cancel()),
    { hidden: true },
  );
  readonly #problem = element('div', { className: 'problem', role: 'alert', hidden: true });
  readonly #question = element('div', { className: 'question', role: 'alert', hidden: true });
  readonly #notices = element('div', { className: 'notices', ariaLive: 'polite' });
  readonly #root: HTMLElement;
  #controller?: AbortController;
  #slowTimer?: ReturnType<typeof setTimeout>;
  /** The last thing that the visitor did in the panel. */
  #gesture?: Event;
  /** A job that starts by itself, or under a finger on a slider, must not move the page. */
  #mayScroll = false;

  constructor(private readonly section: HTMLElement) {
    this.#root = find(section, '.activity');
    this.#root.append(this.#status, this.#bar, this.#cancel, this.#problem, this.#question, this.#notices);
    for (const type of ['click', 'keydown', 'submit', 'change', 'drop']) {
      section.addEventListener(type, (event) => (this.#gesture = event), { capture: true });
    }
  }

  /** Cancels any earlier job. Never rejects. */
  async run(job: Job, { canRetry = true, isAsked = this.#isInGesture() } = {}): Promise<void> {
    this.#controller?.abort();
    const { signal } = (this.#controller = new AbortController());
    // A job that an asked one starts is asked too.
    this.#mayScroll = isAsked || (this.#mayScroll && this.section.ariaBusy === 'true');
    this.#notices.replaceChildren();
    this.#begin();
    try {
      const summary = await job({
        signal,
        onProgress: (progress) => void (signal.aborted || this.#showProgress(progress)),
        onNotice: (text) => this.#notices.append(element('p', { className: 'notice' }, text)),
        confirm: (question, answer) => this.#ask(question, answer, signal),
      });
      if (!signal.aborted) this.#settle(summary ?? '');
    } catch (error) {
      if (!signal.aborted) this.#showProblem(error as Error, canRetry ? job : undefined);
    }
    if (!signal.aborted) this.#reveal();
  }

  cancel(message = 'Cancelled.'): void {
    this.#controller?.abort();
    this.#settle(message);
  }

  /** Brings into view the outcome of a job that began under a finger, which has now let go. */
  follow(): void {
    this.#mayScroll = true;
    this.#reveal();
  }

  #isInGesture(): boolean {
    const event = this.#gesture;
    if (!event || event.eventPhase === Event.NONE) return false;
    const isScripted = event.type === 'click' && !event.isTrusted;
    return !isScripted && !(event.target as Element).matches('[type="range"], select');
  }

  /** On a phone the column with the results lies below the controls, so it is brought up, unless the visitor left. */
  #reveal(): void {
    if (!this.#mayScroll || !isInView(this.section)) return;
    const isNarrow = matchMedia(NARROW).matches;
    const column = this.#root.closest('.card > *') ?? this.#root;
    if (isNarrow || !isInView(column)) column.scrollIntoView({ block: 'nearest' });
  }

  #begin(): void {
    this.#settle('');
    this.section.ariaBusy = 'true';
    this.#slowTimer = setTimeout(() => this.#showProgress({ label: 'Working' }), SLOW_MS);
  }

  #settle(message: string): void {
    clearTimeout(this.#slowTimer);
    this.section.ariaBusy = 'false';
    this.#status.textContent = message;
    this.#bar.hidden = this.#cancel.hidden = this.#problem.hidden = this.#question.hidden = true;
    this.#root.classList.remove('pressing');
  }

  #show(...parts: HTMLElement[]): void {
    for (const part of parts) part.hidden = false;
    this.#root.classList.add('pressing');
  }

  #showProgress({ label, share }: Progress): void {
    clearTimeout(this.#slowTimer);
    const isFirst = this.#bar.hidden;
    this.#status.textContent = label;
    this.#show(this.#bar, this.#cancel);
    if (share === undefined) this.#bar.removeAttribute('value');
    else this.#bar.value = share;
    if (isFirst) this.#reveal();
  }

  #ask(question: string, answer: string, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => reject(signal.reason));
      const yes = button(answer, () => resolve(this.#begin()));
      yes.className = 'primary';
      const choices = element(
        'div',
        { className: 'row' },
        yes,
        button('Not now', () => this.cancel('')),
      );
      this.#settle('');
      this.#question.replaceChildren(element('p', {}, question), choices);
      this.#show(this.#question);
      this.#reveal();
    });
  }

  #showProblem({ name, message }: Error, retry?: Job): void {
    this.#settle('');
    const heading = name.endsWith('Error') ? 'That did not work' : name;
    this.#problem.replaceChildren(element('strong', {}, heading), element('p', {}, message));
    if (retry) this.#problem.append(button('Try again', () => void this.run(retry)));
    this.#show(this.#problem);
  }
}
