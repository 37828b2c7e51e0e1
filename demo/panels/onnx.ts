import type { ValueInfo } from 'fourlane/onnx';
import { asBytes, asCount, asNumber, asShape } from '../common/format.js';
import { MISSING_DATA, type OnnxFiles, sortFiles } from '../common/onnx-files.js';
import { problem } from '../common/problem.js';
import type { Engine, Watch } from '../engine/client.js';
import type { FeedSettings, Glimpse, openOnnx } from '../tasks/onnx.js';
import { Activity, type Job } from '../ui/activity.js';
import { element, find, onFile, onSubmit } from '../ui/dom.js';
import { profileView } from '../ui/profile-view.js';
import sampleUrl from './tiny-bert.onnx?url';
import './onnx.css';

type Opened = Awaited<ReturnType<typeof openOnnx>>;

const MOST_OF_A_SEQUENCE = 3;

function glimpseText({ dtype, shape, first, hasMore }: Glimpse): string {
  const values = [...first.map((value) => asNumber(value, dtype)), ...(hasMore ? ['…'] : [])];
  return `${asShape(shape)}: ${values.join(', ') || 'empty'}`;
}

function valueRow({ name, dtype, shape, isSequence, isOptional }: ValueInfo, glimpses?: Glimpse[]): HTMLElement {
  const kind = [
    isOptional && 'optional',
    isSequence && 'sequence of',
    dtype,
    asShape(shape.map((size) => (size === '' ? '?' : size))),
  ];
  const lines = glimpses?.slice(0, MOST_OF_A_SEQUENCE).map(glimpseText) ?? [];
  if (glimpses && (isSequence || glimpses.length === 0)) lines.unshift(asCount(glimpses.length, 'tensor'));
  const seen = lines.map((line) => element('div', { className: 'glimpse' }, line));
  return element('li', {}, element('strong', {}, name), ` ${kind.filter(Boolean).join(' ')}`, ...seen);
}

function setting(kind: keyof FeedSettings, name: string, label: string, properties: Partial<HTMLInputElement>) {
  const input = element('input', { autocomplete: 'off', spellcheck: false, ...properties });
  Object.assign(input.dataset, { kind, name });
  return element('label', {}, label, input);
}

function settingsIn(section: HTMLElement): FeedSettings {
  const listsOf = (kind: keyof FeedSettings) => {
    const fields = [...section.querySelectorAll<HTMLInputElement>(`[data-kind="${kind}"]`)];
    const given = fields.filter(({ value }) => value.trim() !== '');
    return given.map(({ dataset: { name = '' }, value }): [string, number[]] => {
      const numbers = value
        .split(/[\s,[\]]+/)
        .filter(Boolean)
        .map(Number);
      const isValid = (number: number) =>
        kind === 'fills' ? !Number.isNaN(number) : Number.isSafeInteger(number) && number >= 0;
      if (!numbers.every(isValid) || (kind === 'sizes' && numbers.length !== 1)) {
        const wanted = { sizes: 'a whole number', shapes: 'whole numbers', fills: 'numbers' }[kind];
        throw problem(`Check ${name}`, `It takes ${wanted}, not “${value}”.`);
      }
      return [name, numbers];
    });
  };
  const sizes = new Map(listsOf('sizes').map(([name, [size]]) => [name, size]));
  return { sizes, shapes: new Map(listsOf('shapes')), fills: new Map(listsOf('fills')) };
}

function showModel(section: HTMLElement, { model, data }: OnnxFiles, { inputs, operators, sizes }: Opened): void {
  const nodes = operators.reduce((sum, [, count]) => sum + count, 0);
  const beside =
    data.length > 0 ? `, with ${data.map(({ name, size }) => `${name} (${asBytes(size)})`).join(', ')}` : '';
  find(section, '.summary').textContent = `${model.name}: ${asCount(nodes, 'node')}, ${asBytes(model.size)}${beside}`;
  find(section, '.operators').replaceChildren(
    ...operators.map(([op, count]) => element('li', {}, `${op} `, element('span', {}, `×${count}`))),
  );
  // A model declares a scalar and a tensor of any rank alike.
  const shapeless = inputs.filter(({ shape }) => shape.length === 0);
  find(section, '.sizes').replaceChildren(
    ...[...sizes].map(([name, size]) => setting('sizes', name, name, { value: String(size), inputMode: 'numeric' })),
    ...shapeless.map(({ name }) => setting('shapes', name, `Shape of ${name}`, { placeholder: 'a scalar' })),
  );
  find(section, '.fills').replaceChildren(
    ...inputs.map(({ name }) => setting('fills', name, name, { placeholder: 'made up' })),
  );
}

async function fetchSample(signal?: AbortSignal): Promise<File> {
  const response = await fetch(sampleUrl, { signal }).catch(() => undefined);
  if (!response?.ok) throw problem('The sample did not arrive', 'Check the connection, and try again.');
  return new File([await response.blob()], 'tiny-random-bert.onnx');
}

/** Cancel stops `engine`. */
export function onnxPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const [form, profile] = ['form', '.profile'].map((selector) => find(section, selector));
  let lastId = 0;
  let current: { files: OnnxFiles; opened: Opened } | undefined;
  let waiting: OnnxFiles | undefined;

  function start(job: Job): void {
    const stoppable: Job = (watch) => {
      const stop = () => engine.stop();
      watch.signal.addEventListener('abort', stop);
      return job(watch).finally(() => watch.signal.removeEventListener('abort', stop));
    };
    void activity.run(stoppable, { canRetry: false });
  }

  function showValues({ inputs, outputs }: Opened, feeds?: Map<string, Glimpse[]>, results?: typeof feeds): void {
    find(section, '.inputs').replaceChildren(...inputs.map((input) => valueRow(input, feeds?.get(input.name))));
    find(section, '.results').replaceChildren(...outputs.map((output) => valueRow(output, results?.get(output.name))));
  }

  async function run(watch: Watch): Promise<void> {
    if (!current) return;
    const { files, opened } = current;
    profile.replaceChildren();
    showValues(opened);
    const { feeds, results, steps, runs } = await engine.run(
      'runOnnx',
      { files, settings: settingsIn(section) },
      watch,
    );
    showValues(opened, feeds, results);
    profile.replaceChildren(...profileView(steps, runs));
  }

  async function open(brought: File[], watch: Watch): Promise<void> {
    const files = { id: ++lastId, ...sortFiles(brought, waiting) };
    form.hidden = true;
    current = waiting = undefined;
    profile.replaceChildren();
    const opened = await engine.run('openOnnx', files, watch).catch((error: Error) => {
      if (error.name === MISSING_DATA) waiting = files;
      throw error;
    });
    current = { files, opened };
    showModel(section, files, opened);
    form.hidden = false;
    await run(watch);
  }

  onFile(section, (_, all) => start((watch) => open(all, watch)));
  onSubmit(section, () => start(run));
  find(section, '.sample').onclick = () => start(async (watch) => open([await fetchSample(watch.signal)], watch));
}
