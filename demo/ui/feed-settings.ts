// The fields in which a visitor sets the sizes and values of an ONNX model's inputs.
import type { ValueInfo } from 'fourlane/onnx';
import { problem } from '../common/problem.js';
import type { FeedSettings } from '../tasks/onnx.js';
import { element, find } from './dom.js';

type Kind = keyof FeedSettings;

const isLength = (number: number) => Number.isSafeInteger(number) && number >= 0;

/** What a field takes, in words and as a test. `dtype` is that of the input which it fills. */
function ruleFor(kind: Kind, dtype: string): [wanted: string, accepts: (numbers: number[]) => boolean] {
  if (kind === 'sizes') return ['a whole number', (numbers) => numbers.length === 1 && isLength(numbers[0])];
  if (kind === 'shapes') return ['whole numbers', (numbers) => numbers.every(isLength)];
  const all = (holds: (number: number) => boolean) => (numbers: number[]) => numbers.length > 0 && numbers.every(holds);
  if (dtype === 'bool') return ['0 or 1', all((number) => number === 0 || number === 1)];
  const [, unsigned, bits] = /^(u?)int(\d+)$/.exec(dtype) ?? [];
  if (!bits) return ['numbers', all((number) => !Number.isNaN(number))];
  // Beyond the safe integers, what was typed would be rounded.
  const most = Math.min(Number.MAX_SAFE_INTEGER, 2 ** (Number(bits) - (unsigned ? 0 : 1)) - 1);
  const least = unsigned ? 0 : Math.max(Number.MIN_SAFE_INTEGER, -most - 1);
  const fits = (number: number) => Number.isInteger(number) && number >= least && number <= most;
  return [`whole numbers from ${least} to ${most}`, all(fits)];
}

function setting(label: string, data: { kind: Kind; name: string; dtype?: string }, more: Partial<HTMLInputElement>) {
  const input = element('input', { autocomplete: 'off', spellcheck: false, ...more });
  Object.assign(input.dataset, data);
  return element('label', {}, label, input);
}

export function showSettings(section: HTMLElement, inputs: readonly ValueInfo[], sizes: Map<string, number>): void {
  // A model declares a scalar and a tensor of any rank alike.
  const shapeless = inputs.filter(({ shape }) => shape.length === 0);
  find(section, '.sizes').replaceChildren(
    ...[...sizes].map(([name, size]) =>
      setting(name, { kind: 'sizes', name }, { value: String(size), inputMode: 'numeric' }),
    ),
    ...shapeless.map(({ name }) => setting(`Shape of ${name}`, { kind: 'shapes', name }, { placeholder: 'a scalar' })),
  );
  find(section, '.fills').replaceChildren(
    ...inputs.map(({ name, dtype }) => setting(name, { kind: 'fills', name, dtype }, { placeholder: 'made up' })),
  );
}

export function settingsIn(section: HTMLElement): FeedSettings {
  const listsOf = (kind: Kind) => {
    const fields = [...section.querySelectorAll<HTMLInputElement>(`[data-kind="${kind}"]`)];
    const given = fields.filter(({ value }) => value.trim() !== '');
    return given.map(({ dataset: { name = '', dtype = '' }, value }): [string, number[]] => {
      const numbers = value.match(/[^\s,[\]]+/g)?.map(Number) ?? [];
      const [wanted, accepts] = ruleFor(kind, dtype);
      if (!accepts(numbers)) throw problem(`Check ${name}`, `It takes ${wanted}, not “${value}”.`);
      return [name, numbers];
    });
  };
  const sizes = new Map(listsOf('sizes').map(([name, [size]]) => [name, size]));
  return { sizes, shapes: new Map(listsOf('shapes')), fills: new Map(listsOf('fills')) };
}
