import { asBytes, asCount, asMeasure, asPercent } from '../common/format.js';
import type { Engine } from '../engine/client.js';
import type { compress, Pruning } from '../tasks/sparsity.js';
import { Activity, type JobWatch } from '../ui/activity.js';
import { element, field, find, meter } from '../ui/dom.js';
import { whenSeen } from '../ui/events.js';
import { drawHeatMap } from '../ui/heat-map.js';
import './sparsity.css';

export function sparsityPanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const numberIn = (name: string) => Number(field(section, name).value);
  const settings = (): Pruning => ({
    sparsity: numberIn('sparsity') / 100,
    side: numberIn('side'),
    rows: numberIn('rows'),
  });

  function show({ forms, blocks, kept }: ReturnType<typeof compress>): void {
    drawHeatMap(find(section, '.pattern'), kept, blocks);
    const count = kept.reduce((sum, isKept) => sum + isKept, 0);
    find(section, '.kept').textContent = `${count.toLocaleString('en')} of ${asCount(kept.length, 'block')} kept`;
    const fastest = Math.max(...forms.map(({ speedUp }) => speedUp));
    const rows = forms.map(({ name, bytes, error, speedUp }) =>
      element(
        'tr',
        {},
        element('th', { scope: 'row' }, name),
        element('td', { className: 'figure' }, asBytes(bytes)),
        element('td', { className: 'figure' }, asPercent(error, 1)),
        element('td', {}, meter(speedUp / fastest, `${asMeasure(speedUp)}×`, name === 'dense')),
      ),
    );
    find(section, 'tbody').replaceChildren(...rows);
  }

  /** A slider moves faster than a measurement, so each measurement is followed by one of the latest settings. */
  async function catchUp(watch: JobWatch): Promise<void> {
    let shown: Pruning | undefined;
    try {
      while (JSON.stringify(shown) !== JSON.stringify(settings())) {
        shown = settings();
        show(await engine.run('compress', shown, watch));
      }
    } catch (error) {
      // The figures on show are those of other settings.
      for (const part of ['tbody', '.kept']) find(section, part).replaceChildren();
      drawHeatMap(find(section, '.pattern'), new Float32Array(1), 1);
      throw error;
    }
  }

  function refresh(): void {
    field(section, 'share').value = asPercent(settings().sparsity);
    if (section.ariaBusy !== 'true') void activity.run(catchUp);
  }
  section.oninput = refresh;
  section.onchange = () => activity.follow();
  whenSeen(section, refresh);
}
