// Operators that run graphs of their own.
import { type DType, F, FormatError, scope, ShapeError, Tensor } from '../../index.js';
import type { Declared } from '../graph.js';
import { asNumbers, asTensor, deleteValue, dense, Host, type Value } from '../values.js';
import { wrapAxis } from './axes.js';
import { type Body, body, int, numbers, operator, type Operators, required } from './operator.js';

type Dense = Tensor | Host;

function isTrue(condition: Value): boolean {
  const values = asNumbers(dense(condition, 'the condition'));
  if (values.length !== 1) throw new ShapeError(`the condition must hold one value, not ${values.length}`);
  return values[0] !== 0;
}

const handlesOf = (values: readonly Value[]) => values.flat().filter((value) => value instanceof Tensor);

/** Calls `step` with the state that its last call gave, until it gives none. Only the newest state is held. */
function iterate(initial: readonly Value[], step: (state: readonly Value[], turn: number) => Value[] | undefined) {
  let held: Value[] | undefined;
  try {
    for (let turn = 0, isOver = false; !isOver; turn++) {
      scope(() => {
        const next = step(held ?? initial, turn);
        isOver = !next;
        if (!next) return;
        for (const handle of handlesOf(next)) handle.keep();
        held?.forEach(deleteValue);
        held = next;
      });
    }
    return (held ?? initial).map((value) => {
      if (Array.isArray(value)) return value.map((tensor) => tensor.detach());
      return value instanceof Tensor ? value.detach() : value;
    });
  } finally {
    held?.forEach(deleteValue);
  }
}

/** What the turns give for one output, to be stacked. */
class Pile {
  readonly #layers: Dense[] = [];

  constructor(readonly declared: Declared) {}

  add(value: Value): void {
    const layer = dense(value, 'a scan output');
    // A view would keep all of the turn's larger tensor alive.
    this.#layers.push(layer instanceof Tensor ? layer.clone().keep() : layer);
  }

  stacked(axis = 0, isReversed = false): Tensor {
    if (this.#layers.length === 0) {
      const { type, shape = [] } = this.declared;
      const sizes = shape.map((size) => (typeof size === 'number' ? size : 0));
      sizes.splice(wrapAxis(axis, sizes.length + 1), 0, 0);
      return Tensor.zeros(sizes, { dtype: (type || 'float32') as DType });
    }
    const layers = this.#layers.map(asTensor);
    return F.stack(isReversed ? layers.reverse() : layers, axis);
  }

  delete(): void {
    this.#layers.forEach(deleteValue);
  }
}

/** Lends `use` a pile for each of the graph's outputs after those of its state. */
function withPiles(graph: Body, stateCount: number, use: (piles: Pile[]) => Value[]): Value[] {
  if (graph.outputs.length < stateCount) {
    throw new FormatError(`its graph needs at least ${stateCount} outputs, not ${graph.outputs.length}`);
  }
  const piles = graph.outputs.slice(stateCount).map((declared) => new Pile(declared));
  try {
    return use(piles);
  } finally {
    for (const pile of piles) pile.delete();
  }
}

function loop(graph: Body, most: number, condition: Value, carried: Value[]): Value[] {
  const count = 1 + carried.length;
  const turnShape = graph.inputs[0]?.shape?.length === 1 ? [1] : [];
  return withPiles(graph, count, (piles) => {
    const last = iterate([condition, ...carried], (state, turn) => {
      if (turn >= most || !isTrue(state[0])) return undefined;
      const results = graph([new Host('int64', turnShape, [turn]), ...state]);
      piles.forEach((pile, place) => pile.add(results[count + place]));
      return results.slice(0, count);
    });
    return [...last.slice(1), ...piles.map((pile) => pile.stacked())];
  });
}

type PerValue = readonly number[];
interface Scanning {
  body: Body;
  num_scan_inputs: number;
  scan_input_axes?: PerValue;
  scan_input_directions?: PerValue;
  scan_output_axes?: PerValue;
  scan_output_directions?: PerValue;
}

function scan(inputs: Tensor[], how: Scanning): Value[] {
  const count = inputs.length - how.num_scan_inputs;
  const scanned = inputs.slice(count).map((x, place) => F.movedim(x, how.scan_input_axes?.[place] ?? 0, 0));
  const lengths = scanned.map(({ shape }) => shape[0]);
  if (new Set(lengths).size > 1) throw new ShapeError(`the scan inputs differ in length: ${lengths.join(', ')}`);
  return withPiles(how.body, count, (piles) => {
    const last = iterate(inputs.slice(0, count), (state, turn) => {
      if (turn === lengths[0]) return undefined;
      const slices = scanned.map((x, place) => x.index(how.scan_input_directions?.[place] ? -1 - turn : turn));
      const results = how.body([...state, ...slices]);
      piles.forEach((pile, place) => pile.add(results[count + place]));
      return results.slice(0, count);
    });
    const stack = (pile: Pile, place: number) =>
      pile.stacked(how.scan_output_axes?.[place], Boolean(how.scan_output_directions?.[place]));
    return [...last, ...piles.map(stack)];
  });
}

/** Opset 8 scans each item of a batch to a length of its own, and fills the rest with zeros. */
function scanBatch(inputs: Tensor[], lengths: PerValue | undefined, how: Scanning): Tensor[] {
  const count = inputs.length - how.num_scan_inputs;
  const [batch, longest] = inputs[count].shape;
  if (batch === 0) throw new ShapeError('the batch is empty');
  const items = Array.from({ length: batch }, (_, item) =>
    scope(() => {
      const length = lengths ? lengths[item] : longest;
      const own = inputs.map((x, place) => (place < count ? x.index(item) : x.index(item).narrow(0, 0, length)));
      return scan(own, how).map((value, place) => {
        const result = asTensor(dense(value, 'a state'));
        if (place < count || length === longest) return result;
        return F.cat([result, Tensor.zeros([longest - length, ...result.shape.slice(1)], { dtype: result.dtype })]);
      });
    }),
  );
  return items[0].map((_, place) => F.stack(items.map((results) => results[place])));
}

const SCAN = { body, num_scan_inputs: required(int()) };
const badCount = (count: number, most: number) => (count < 1 || count > most) && `with num_scan_inputs ${count}`;

export const CONTROL: Operators = {
  If: operator({
    since: 1,
    inputs: ['shaped'],
    attributes: { then_branch: body, else_branch: body },
    run: ([condition], branches) => (isTrue(condition) ? branches.then_branch : branches.else_branch)([]),
  }),
  Loop: operator({
    since: 1,
    inputs: ['number?', 'shaped?'],
    rest: 'value',
    attributes: { body },
    run: ([most = Infinity, condition = new Host('bool', [], [1]), ...carried], attributes) =>
      loop(attributes.body, most, condition, carried),
  }),
  Scan: [
    operator({
      since: 8,
      inputs: ['numbers?'],
      rest: 'tensor',
      attributes: { ...SCAN, directions: numbers() },
      refuse: ({ num_scan_inputs }, { inputs }) => badCount(num_scan_inputs, inputs.length - 1),
      run: ([lengths, ...inputs], how) => scanBatch(inputs, lengths, { ...how, scan_input_directions: how.directions }),
    }),
    operator({
      since: 9,
      inputs: [],
      rest: 'tensor',
      attributes: {
        ...SCAN,
        scan_input_axes: numbers(),
        scan_input_directions: numbers(),
        scan_output_axes: numbers(),
        scan_output_directions: numbers(),
      },
      refuse: ({ num_scan_inputs }, { inputs }) => badCount(num_scan_inputs, inputs.length),
      run: scan,
    }),
  ],
};
