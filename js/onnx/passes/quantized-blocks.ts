// Lays constant block-quantized weights out as the kernels read them.
import { F, QuantizedTensor, type QuantizedFormat, scope, Tensor } from '../../index.js';
import type { Constants } from '../constants.js';
import type { Node } from '../graph.js';
import { zerosOfBlocks } from '../operators/contrib/blocks.js';
import { RUN } from '../operators/quantized-fused.js';
import { countReads, type Pass } from './draft.js';
import { nodeFor } from './patterns.js';

/** MatMulNBits' `accuracy_level`. */
const ACCURACY = { float32: 1, int8: 4 };
/** A matrix up to this size is quick to widen at each run, which is exact. */
const MOST_WIDENED = 1 << 16;
const LEAST_NORMAL_HALF = 2 ** -14;

/** Whether float16 holds each row's scales to 11 bits of the largest. */
function suitsHalves(scales: Tensor): boolean {
  const most = scales.abs().amax(1);
  return Boolean(
    most
      .ge(LEAST_NORMAL_HALF)
      .logicalOr(most.eq(0))
      .logicalAnd(most.lt(2 ** 11))
      .all()
      .item(),
  );
}

/** GGUF's runs, each after its block's header. There a byte holds the weights j and j + 16, in ONNX 2j and 2j + 1. */
function toRuns(source: Uint8Array, headers: Uint8Array, headerBytes: number, bits: number, runsInBlock: number) {
  const runBytes = (RUN * bits) / 8;
  const runs = source.length / runBytes;
  const target = new Uint8Array(runs * (headerBytes + runBytes));
  for (let run = 0, at = 0; run < runs; run++) {
    const [header, from] = [Math.floor(run / runsInBlock) * headerBytes, run * runBytes];
    for (let j = 0; j < headerBytes; j++) target[at++] = headers[header + j];
    if (bits === 8) for (let j = from; j < from + runBytes; j++) target[at++] = source[j] ^ 0x80;
    else {
      for (let j = from; j < from + 8; j++) {
        target[at++] = (source[j] & 0x0f) | (source[j + 8] << 4);
        target[at++] = (source[j] >> 4) | (source[j + 8] & 0xf0);
      }
    }
  }
  return target;
}

function quantizedWeight({ inputs, attributes }: Node, constants: Constants): QuantizedTensor | undefined {
  const { K, N, bits = 4, block_size, accuracy_level } = Object.fromEntries(attributes) as Record<string, number>;
  const mayRound = accuracy_level === ACCURACY.int8 || (accuracy_level !== ACCURACY.float32 && N * K > MOST_WIDENED);
  if (!mayRound || bits === 2 || block_size % RUN !== 0 || K % block_size !== 0) return undefined;
  const [bytes, givenScales, givenZeros] = [1, 2, 3].map((place) => constants.tensor(inputs[place]));
  const blocks = K / block_size;
  const zeroColumns = givenZeros?.dtype === 'uint8' ? Math.ceil((blocks * bits) / 8) : blocks;
  if (bytes?.dtype !== 'uint8' || bytes.size !== (N * K * bits) / 8 || givenScales?.size !== N * blocks)
    return undefined;
  if (inputs[3] && givenZeros?.size !== N * zeroColumns) return undefined;

  const scales = givenScales.reshape([N, blocks]).to('float32');
  const zeros = givenZeros && zerosOfBlocks(givenZeros.reshape([N, zeroColumns]), blocks, bits);
  const isSymmetric =
    !zeros ||
    Boolean(
      zeros
        .eq(2 ** (bits - 1))
        .all()
        .item(),
    );
  if (!suitsHalves(scales) || (!isSymmetric && (bits === 8 || !(zeros.abs().amax().item() <= 16)))) return undefined;
  const halves = scales.to('float16');
  const header = isSymmetric ? halves : F.stack([halves, zeros.mul(halves).neg().to('float16')], 2);
  const format: QuantizedFormat = bits === 8 ? 'q8_0' : isSymmetric ? 'q4_0' : 'q4_1';
  const runs = toRuns(bytes.toByteArray(), header.toByteArray(), isSymmetric ? 2 : 4, bits, block_size / RUN);
  return QuantizedTensor.fromByteArray(runs, { format, shape: [N, K] });
}

function asBlockLinear(node: Node, constants: Constants): Node | undefined {
  const weight = quantizedWeight(node, constants);
  if (!weight) return undefined;
  const attributes = { mayRoundToBytes: Number(node.attributes.get('accuracy_level') === ACCURACY.int8) };
  const inputs = [node.inputs[0], constants.add(weight), node.inputs[5]];
  return nodeFor(node, { op: 'BlockLinear', inputs, attributes });
}

/** Picking rows of a packed tensor would widen all of it first. */
function asGatherNibbles(node: Node, constants: Constants): Node | undefined {
  const [data, zeros] = [0, 3].map((place) => constants.tensor(node.inputs[place]));
  if (!data?.dtype.endsWith('int4') || data.shape.at(-1)! % 2 !== 0) return undefined;
  if ([-1, data.ndim - 1].includes((node.attributes.get('gather_axis') as number | undefined) ?? 0)) return undefined;
  const shape = [...data.shape.slice(0, -1), data.shape.at(-1)! / 2];
  const bytes = constants.add(Tensor.fromByteArray(data.toByteArray(), { dtype: 'uint8', shape }));
  const inputs = [bytes, node.inputs[1], node.inputs[2], zeros ? constants.add(zeros.to('int8')) : node.inputs[3]];
  const attributes = { ...Object.fromEntries(node.attributes), isSigned: Number(data.dtype === 'int4') };
  return nodeFor(node, { op: 'GatherNibbles', inputs, attributes });
}

const REWRITES = new Map([
  ['MatMulNBits', asBlockLinear],
  ['GatherBlockQuantized', asGatherNibbles],
]);

export const layOutBlocks: Pass = (draft) => {
  const reads = countReads(draft);
  draft.nodes = draft.nodes.map((node) => {
    const rewrite = REWRITES.get(node.op);
    const rewritten = rewrite && scope(() => rewrite(node, draft.constants));
    if (!rewritten) return node;
    // At once, so that the heap never holds all weights twice.
    for (const name of node.inputs) {
      if (reads.get(name) === 1 && !rewritten.inputs.includes(name)) draft.constants.remove(name);
    }
    return rewritten;
  });
};
