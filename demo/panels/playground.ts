import type { MemoryInfo } from 'fourlane';
import { asBytes, asCount } from '../common/format.js';
import type { Engine } from '../engine/client.js';
import type { Failure, Report } from '../sandbox/run.js';
import { Activity, type Job } from '../ui/activity.js';
import { choice, element, find } from '../ui/dom.js';
import type { Editor } from '../ui/editor.js';
import { onSubmit, whenSeen } from '../ui/events.js';
import { tensorView } from '../ui/tensor-view.js';
import { Drafts } from './drafts.js';
import './playground.css';

const MOST_PIPS = 24;
const MOST_FAILURES = 20;

function showMemory(section: HTMLElement, { tensors = 0, bytes = 0, reclaimed = 0 }: Partial<MemoryInfo> = {}): void {
  const pips = Array.from({ length: Math.min(tensors, MOST_PIPS) }, () => element('span'));
  const collected = reclaimed > 0 ? `, ${asCount(reclaimed, 'tensor')} freed by the garbage collector` : '';
  find(section, '.alive').textContent = asCount(tensors, 'live tensor');
  find(section, '.pips').replaceChildren(...pips);
  find(section, '.held').textContent = `${asBytes(bytes)} held${collected}`;
}

export function playgroundPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const [outputs, examples, restore] = ['.outputs', '.examples', '.restore'].map((selector) => find(section, selector));
  const drafts = new Drafts();
  let editor: Editor | undefined;
  /** Ends the latest run's reports, and its timers. */
  let listening = new AbortController();

  function showFailure({ name, message, line }: Failure): void {
    if (outputs.querySelectorAll('.problem').length >= MOST_FAILURES) return;
    const heading = element('div', { className: 'row' }, element('strong', {}, name));
    if (line) {
      const onclick = () => editor?.goToLine(line);
      heading.append(element('button', { type: 'button', className: 'line', onclick }, `line ${line}`));
    }
    outputs.append(element('div', { className: 'problem', role: 'alert' }, heading, element('p', {}, message)));
    outputs.scrollTop = outputs.scrollHeight;
    editor?.markLine(line);
  }

  function show(report: Report): void {
    if ('memory' in report) showMemory(section, report.memory);
    else if ('failure' in report) showFailure(report.failure);
    else if ('output' in report) {
      outputs.append(typeof report.output === 'string' ? element('pre', {}, report.output) : tensorView(report.output));
    }
  }

  function clear(): void {
    listening.abort();
    listening = new AbortController();
    outputs.replaceChildren();
    editor?.markLine();
  }

  /** Code never looks for a request to stop, so its worker has to go. */
  function stop(): void {
    engine.stop();
    showMemory(section);
  }

  const job: Job = async ({ signal, onProgress }) => {
    clear();
    signal.addEventListener('abort', stop);
    try {
      await new Promise((resolve, reject) => {
        const onUpdate = (report: Report) => ('ended' in report ? resolve(report) : show(report));
        engine.run('runSnippet', drafts.code, { signal: listening.signal, onProgress, onUpdate }).catch(reject);
      });
      return outputs.hasChildNodes() ? '' : 'It ran. To see a value, end with it, or call show() or console.log().';
    } finally {
      signal.removeEventListener('abort', stop);
    }
  };
  const run = () => void activity.run(job, { canRetry: false });

  function showCode(): void {
    if (editor) editor.write(drafts.code);
    else find(section, '.editor pre').textContent = drafts.code;
    showTab();
  }

  function showTab(): void {
    restore.hidden = !drafts.hasEarlier;
    for (const tab of examples.children) tab.ariaPressed = String(tab.textContent === drafts.title);
  }

  function open(title: string): void {
    drafts.open(title);
    showCode();
    // The visitor's own code may never end, so it waits to be asked.
    if (!drafts.isOwn) return run();
    activity.cancel('Your code is as you left it.');
    clear();
  }

  find(section, '.reset').onclick = () => {
    activity.cancel('Reset. All memory is free.');
    clear();
    stop();
  };
  restore.onclick = () => {
    drafts.goBack();
    showCode();
  };
  onSubmit(section, run);
  examples.append(...Drafts.TITLES.map((title) => choice(title, examples, () => open(title))));
  showMemory(section);
  showCode();

  function change(code: string): void {
    drafts.edit(code);
    showTab();
  }
  // One who follows a link to another panel needs neither this worker nor the editor.
  whenSeen(section, () => {
    if (!section.ariaBusy) open(drafts.title);
    import('../ui/editor.js').then(
      ({ codeEditor }) => (editor = codeEditor(find(section, '.editor'), drafts.code, { run, change })),
      () => find(section, '.editor').before(element('p', { className: 'problem' }, 'The editor did not load. Reload.')),
    );
  });
}
