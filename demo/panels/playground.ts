import type { MemoryInfo } from 'fourlane';
import type { Engine } from '../engine/client.js';
import { Activity, type Job } from '../ui/activity.js';
import { choice, element, find, onSubmit } from '../ui/dom.js';
import { codeEditor } from '../ui/editor.js';
import { asBytes, asCount } from '../ui/format.js';
import { tensorView } from '../ui/tensor-view.js';
import { SNIPPETS } from './snippets.js';
import './playground.css';

const MOST_PIPS = 24;
const SLOW_MS = 500;

export function playgroundPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const editor = codeEditor(find(section, '.editor'), run);
  const outputs = find(section, '.outputs');

  function showMemory({ tensors = 0, bytes = 0, reclaimed = 0 }: Partial<MemoryInfo>): void {
    const pips = Array.from({ length: Math.min(tensors, MOST_PIPS) }, () => element('span'));
    const collected = reclaimed > 0 ? `, ${reclaimed} freed by the garbage collector` : '';
    find(section, '.alive').textContent = asCount(tensors, 'live tensor');
    find(section, '.pips').replaceChildren(...pips);
    find(section, '.held').textContent = `${asBytes(bytes)} held${collected}`;
  }

  function run(): void {
    const job: Job = async ({ signal, onProgress }) => {
      outputs.replaceChildren();
      // A snippet never looks for a request to stop, so its worker has to go.
      const stop = () => {
        engine.stop();
        showMemory({});
      };
      signal.addEventListener('abort', stop);
      const slowTimer = setTimeout(() => signal.aborted || onProgress({ label: 'Running' }), SLOW_MS);
      try {
        await engine.run('runSnippet', editor.read(), {
          onUpdate: (output) =>
            outputs.append(typeof output === 'string' ? element('pre', {}, output) : tensorView(output)),
        });
      } finally {
        clearTimeout(slowTimer);
        signal.removeEventListener('abort', stop);
        if (!signal.aborted) await engine.run('countTensors', null).then(showMemory, () => showMemory({}));
      }
    };
    void activity.run(job, { canRetry: false });
  }

  find(section, '.reset').onclick = () => {
    activity.cancel('Reset. All memory is free.');
    engine.stop();
    outputs.replaceChildren();
    showMemory({});
  };
  onSubmit(section, run);

  const examples = find(section, '.examples');
  const buttons = Object.entries(SNIPPETS).map(([title, code]) =>
    choice(title, examples, () => {
      editor.write(code);
      run();
    }),
  );
  examples.append(...buttons);
  showMemory({});
  buttons[0].click();
}
