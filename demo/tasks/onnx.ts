import { ArgumentError, scope, type Tensor } from 'fourlane';
import type { OnnxModel, OnnxValue, ProfileRow } from 'fourlane/onnx';
import { madeUpFeeds, openSizes } from '../../examples/onnx/made-up.mjs';
import { bytesOf, pagePart } from '../common/arrival.js';
import { asCount } from '../common/format.js';
import { MISSING_DATA, type OnnxFiles } from '../common/onnx-files.js';
import { problem } from '../common/problem.js';
import type { Context } from '../common/protocol.js';
import { refuseFile } from './file-problems.js';

export type FeedSettings = Parameters<typeof madeUpFeeds>[1];

/** A tensor that went in or came out. */
export interface Glimpse {
  dtype: string;
  shape: readonly number[];
  first: (number | bigint)[];
  hasMore: boolean;
}

const FIRST_VALUES = 3;
/** A browser's clock is coarser than many a node, so runs are averaged for this long. */
const PROFILE_MS = 400;

let held: { id: number; model: OnnxModel } | undefined;

/** A model names its data by a path, and a dropped file has only the last part of one. */
async function load({ model, data }: OnnxFiles, { signal }: Context): Promise<OnnxModel> {
  const { OnnxModel } = await pagePart(import('fourlane/onnx'));
  const externalData = new Map(data.map((file) => [file.name, file]));
  for (;;) {
    try {
      return await OnnxModel.load(model, { externalData: Object.fromEntries(externalData), signal });
    } catch (error) {
      const path = error instanceof ArgumentError && / has data in ['"](.*)['"]; pass/.exec(error.message)?.[1];
      if (!path) refuseFile(error, 'This model cannot be opened');
      const name = path.split(/[/\\]/).at(-1);
      const file = data.find((each) => each.name === name);
      if (!file || externalData.has(path)) {
        throw problem(MISSING_DATA, `${model.name} keeps weights in ${name}. Drop or choose that file too.`);
      }
      externalData.set(path, file);
    }
  }
}

async function modelOf(files: OnnxFiles, context: Context): Promise<OnnxModel> {
  if (held?.id === files.id) return held.model;
  held?.model.delete();
  held = undefined;
  context.progress({ label: `Reading ${files.model.name}` });
  held = { id: files.id, model: await load(files, context) };
  return held.model;
}

export async function openOnnx(files: OnnxFiles, context: Context) {
  const { inputs, outputs } = await modelOf(files, context);
  const { countOperators } = await pagePart(import('./onnx-operators.js'));
  const operators = countOperators(new Uint8Array(await bytesOf(files.model)));
  return { inputs, outputs, operators, sizes: openSizes(inputs) };
}

function glimpse(tensor: Tensor): Glimpse {
  const { dtype, shape, size } = tensor;
  const first = size === 0 ? [] : [...tensor.flatten().index(`:${FIRST_VALUES}`).toTypedArray()];
  return { dtype, shape, first, hasMore: size > FIRST_VALUES };
}

const glimpses = (values: Record<string, OnnxValue>) =>
  new Map(Object.entries(values).map(([name, value]) => [name, [value ?? []].flat().map(glimpse)]));

/** Each step's mean time. A loop or a branch may run other steps each time, so they are matched by name. */
function meanProfile(profile: () => ProfileRow[]) {
  const steps = new Map<string, ProfileRow>();
  let runs = 0;
  for (const end = performance.now() + PROFILE_MS; runs === 0 || performance.now() < end; runs++) {
    const seen = new Map<string, number>();
    for (const row of profile()) {
      const label = `${row.op} ${row.name}`;
      seen.set(label, (seen.get(label) ?? 0) + 1);
      const key = `${seen.get(label)} ${label}`;
      steps.set(key, { ...row, ms: row.ms + (steps.get(key)?.ms ?? 0) });
    }
  }
  return { runs, steps: [...steps.values()].map((step) => ({ ...step, ms: step.ms / runs })) };
}

function runProblem({ name, message }: Error): Error {
  const [, wanted, given] = /^from: shape .* needs (\d+) values, but data has (\d+)/.exec(message) ?? [];
  if (wanted) {
    const room = asCount(Number(wanted), 'value');
    return problem('Check the inputs’ values', `${given} are given for an input that holds ${room}.`);
  }
  const isTooLarge = name === 'OutOfMemoryError' || /^\w+: shape.* (more than \d+ elements|below 2\^31)/.test(message);
  const cause = isTooLarge ? 'They need more memory than there is.' : message.replace(/^run: /, '');
  return problem('It does not run on these inputs', `They are made up, so try other sizes or values.\n\n${cause}`);
}

export async function runOnnx({ files, settings }: { files: OnnxFiles; settings: FeedSettings }, context: Context) {
  const model = await modelOf(files, context);
  context.progress({ label: 'Running' });
  try {
    return scope(() => {
      const feeds = madeUpFeeds(model.inputs, settings);
      // This run is also the warm-up.
      const results = scope(() => glimpses(model.run(feeds)));
      return { feeds: glimpses(feeds), results, ...meanProfile(() => model.profile(feeds)) };
    });
  } catch (error) {
    throw runProblem(error as Error);
  }
}
