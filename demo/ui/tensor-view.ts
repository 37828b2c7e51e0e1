import { asNumber, asRange, asShape, inFull } from '../common/format.js';
import type { Snapshot } from '../sandbox/snapshot.js';
import { choice, element, note } from './dom.js';
import { colourOf, drawHeatMap, largestMagnitude } from './heat-map.js';

const MAP_HEIGHT_REM = 14;
/** Cells are tinted this faintly, to keep their figures legible. */
const TINT = 0.4;

const fitsTable = ({ shape, corner }: Snapshot) =>
  (shape.at(-2) ?? 1) === corner.length && (shape.at(-1) ?? 1) === corner[0].length;

function caption({ shape }: Snapshot, ...sentences: (string | false)[]): HTMLElement {
  const all = [shape.length > 2 && `The matrix at ${asShape(shape.slice(2).map(() => 0))}.`, ...sentences];
  return note(all.filter(Boolean).join(' '));
}

function table(tensor: Snapshot): HTMLElement[] {
  const { corner, type } = tensor;
  const limit = largestMagnitude(corner.flat().map(Number));
  const cell = (value: number | bigint) => {
    const [red, green, blue, alpha] = colourOf(Number(value), limit);
    const made = element('td', { title: inFull(value, type) }, asNumber(value, type));
    made.style.background = `rgb(${red} ${green} ${blue} / ${(TINT * alpha) / 255})`;
    return made;
  };
  const rows = corner.map((row) => element('tr', {}, ...row.map(cell)));
  return [
    element('div', { className: 'scroller' }, element('table', { className: 'cells' }, ...rows)),
    caption(tensor, !fitsTable(tensor) && `The first ${corner.length} × ${corner[0].length} values.`),
  ];
}

function heatMap(tensor: Snapshot): HTMLElement[] {
  const { map, range, type } = tensor;
  const { values, columns, block } = map;
  const canvas = element('canvas', { role: 'img', ariaLabel: `Heat map of ${tensor.label || 'the tensor'}` });
  drawHeatMap(canvas, values, columns);
  canvas.style.maxWidth = `${Math.max(1.5, (MAP_HEIGHT_REM * canvas.width) / canvas.height)}rem`;
  Object.assign(canvas.style, { minHeight: '1.5rem', maxHeight: `${MAP_HEIGHT_REM}rem` });
  const key = caption(
    tensor,
    range ? `From ${asRange(...range, type).join(' to ')}.` : 'No value is finite.',
    'Green is positive and orange negative.',
    values.some(Number.isNaN) && 'Purple is NaN.',
    values.some((value) => Math.abs(value) === Infinity) && 'Some values are infinite.',
    block.some((side) => side > 1) && `A dot is the farthest from zero of ${block.join(' × ')} values.`,
  );
  return [canvas, key];
}

/** A tensor with a switch between a table and a heat map. It starts as a table if all of it fits one. */
export function tensorView(tensor: Snapshot): HTMLElement {
  const body = element('div');
  const views = element('div', { className: 'chips', role: 'group', ariaLabel: 'View' });
  const asTable = choice('Table', views, () => body.replaceChildren(...table(tensor)));
  const asMap = choice('Heat map', views, () => body.replaceChildren(...heatMap(tensor)));
  views.append(asTable, asMap);
  (fitsTable(tensor) ? asTable : asMap).click();
  const type = element('code', {}, `${tensor.type} ${asShape(tensor.shape)}`);
  const title = element('span', {}, element('strong', {}, tensor.label), type);
  return element(
    'figure',
    { className: 'tensor' },
    element('figcaption', { className: 'row spread' }, title, views),
    body,
  );
}
