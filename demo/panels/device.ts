import type { Info } from 'fourlane';
import { asCount, asMeasure } from '../common/format.js';
import type { Engine } from '../engine/client.js';
import type { Speed } from '../tasks/device.js';
import { Activity } from '../ui/activity.js';
import { element, find, meter } from '../ui/dom.js';
import { whenSeen } from '../ui/events.js';
import './device.css';

const INSTRUCTION_SETS = { relaxed: 'Relaxed SIMD', simd128: 'SIMD128' };

function reasonsFor({ simd, threads, notes }: Info): string[] {
  const cores = asCount(navigator.hardwareConcurrency, 'core');
  return [
    simd === 'relaxed'
      ? 'This browser has relaxed SIMD: four lanes at a time, with fused multiply-add and 8-bit dot products.'
      : 'This browser has WebAssembly SIMD, which computes four lanes at a time.',
    ...(threads > 1
      ? [`The page is cross-origin isolated, so threads can share memory. Your device reports ${cores}.`]
      : []),
    // What a note has in brackets is for the site's developer.
    ...notes.map((note) => note.replace(/ \(.*\)/s, '')),
  ];
}

function chartRows(speeds: Speed[]): HTMLElement[] {
  const top = Math.max(...speeds.flatMap(({ fourlane, plain }) => [fourlane, plain]));
  return speeds.flatMap(({ size, fourlane, plain }) => [
    element('span', { className: 'note' }, `${size} × ${size}`),
    element('div', {}, meter(fourlane / top, asMeasure(fourlane)), meter(plain / top, asMeasure(plain), true)),
    element('strong', {}, `${asMeasure(fourlane / plain)}×`),
  ]);
}

export function devicePanel(section: HTMLElement, engine: Engine): void {
  const activity = new Activity(section);
  const measure = () =>
    activity.run(async (watch) => {
      const info = await engine.run('describeDevice', null, watch);
      find(section, '.build').textContent = `${INSTRUCTION_SETS[info.simd]}, on ${asCount(info.threads, 'thread')}`;
      find(section, '.reasons').replaceChildren(...reasonsFor(info).map((reason) => element('li', {}, reason)));
      const speeds: Speed[] = [];
      const onUpdate = (speed: Speed) => {
        speeds.push(speed);
        find(section, '.speeds').replaceChildren(...chartRows(speeds));
      };
      await engine.run('measureDevice', null, { ...watch, onUpdate });
    });
  find(section, '.again').onclick = measure;
  whenSeen(section, measure);
}
