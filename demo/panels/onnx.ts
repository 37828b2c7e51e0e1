import type { ValueInfo } from 'fourlane/onnx';
import { pageData } from '../common/arrival.js';
import { asBytes, asCount, asNumber, asShape } from '../common/format.js';
import { MISSING_DATA, type OnnxFiles, sortFiles } from '../common/onnx-files.js';
import type { Watch } from '../common/protocol.js';
import type { Engine } from '../engine/client.js';
import type { Glimpse, openOnnx } from '../tasks/onnx.js';
import { Activity, type Job } from '../ui/activity.js';
import { element, find } from '../ui/dom.js';
import { onFile, onSubmit } from '../ui/events.js';
import { settingsIn, showSettings } from '../ui/feed-settings.js';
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

function showModel(section: HTMLElement, { model, data }: OnnxFiles, { inputs, operators, sizes }: Opened): void {
  const nodes = operators.reduce((sum, [, count]) => sum + count, 0);
  const beside =
    data.length > 0 ? `, with ${data.map(({ name, size }) => `${name} (${asBytes(size)})`).join(', ')}` : '';
  find(section, '.summary').textContent = `${model.name}: ${asCount(nodes, 'node')}, ${asBytes(model.size)}${beside}`;
  find(section, '.operators').replaceChildren(
    ...operators.map(([op, count]) => element('li', {}, `${op} `, element('span', {}, `×${count}`))),
  );
  showSettings(section, inputs, sizes);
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
  find(section, '.sample').onclick = () =>
    start(async (watch) => {
      const sample = await pageData(sampleUrl, 'The sample', watch.signal);
      await open([new File([sample], 'tiny-random-bert.onnx')], watch);
    });
}
