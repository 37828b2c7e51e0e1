// An SVG bar chart of fourlane's lead over the fastest peer of each case, on a logarithmic axis.
import { LIBRARIES } from '../harness/libraries.mjs';
import { asRatio, fastestPeer, lead } from './figures.mjs';
import { comparedCases } from './tables.mjs';

const SIZE = { width: 900, labels: 350, right: 170, top: 76, row: 28, bars: 24, swatch: 10, bottom: 14 };
const STYLE = `
  svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --rule: #d8dee4; --one: #0f766e; --two: #e08a1e }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1; --rule: #30363d; --one: #2dd4bf; --two: #f5b556 }
  }
  text { font: 13px system-ui, sans-serif; fill: var(--ink); dominant-baseline: middle }
  .title { font-size: 16px; font-weight: 600 } .note { font-size: 11px; fill: var(--faint) }
  .end { text-anchor: end } .middle { text-anchor: middle }
  .paper { fill: var(--paper) } .rule { fill: var(--rule) } .level { fill: var(--faint) }
  .threads1 { fill: var(--one) } .threads2 { fill: var(--two) }`;
const TITLE = 'How many times faster fourlane is than the fastest peer';

const rounded = (value) => Math.round(value * 10) / 10;
const text = (kind, x, y, words) => `<text class="${kind}" x="${rounded(x)}" y="${y}">${words}</text>`;
const box = (kind, x, y, width, height) =>
  `<rect class="${kind}" x="${rounded(x)}" y="${y}" width="${rounded(width)}" height="${height}"/>`;

/** A case of each kind of work, with a title that needs no table around it. */
const HEADLINES = {
  matmul: 'Matrix product, 512³',
  attention: 'Attention, 12 heads of 256 tokens',
  'svd-500': 'SVD, 500², float64',
  'rfft-frames': 'FFT of 1,000 frames of 400',
  'minilm-128': 'Embedding 128 tokens with MiniLM',
  whisper: '30 s of speech with whisper-tiny',
  vit: 'A picture with ViT-Base',
  'vit-q8': 'The same at 8 bits',
  t5: 'Translating with t5-small',
  decode: 'Writing with SmolLM2-135M at 4 bits',
  'onnx-resnet': 'ResNet-18 from an ONNX file',
  'onnx-decoder': 'A decoder from an ONNX file',
  'train-adam': 'Training an MLP',
  'train-transformer': 'Training a transformer',
};

export const everyCaseChart = (results) => chart(comparedCases(results), [1, 2]);

export function headlineChart(results) {
  const titled = ([name, title]) =>
    results.filter((result) => result.name === name).map((result) => ({ ...result, title }));
  return chart(Object.entries(HEADLINES).flatMap(titled), [1]);
}

function chart(measured, threadCounts) {
  const cases = measured.filter((result) => threadCounts.every((threads) => Number.isFinite(lead(result, threads))));
  const octaves = cases.flatMap((result) => threadCounts.map((threads) => Math.log2(lead(result, threads))));
  const bar = SIZE.bars / threadCounts.length - 2;
  const [low, high] = [Math.floor(Math.min(0, ...octaves)), Math.ceil(Math.max(1, ...octaves))];
  const xOf = (ratio) =>
    SIZE.labels + ((Math.log2(ratio) - low) / (high - low)) * (SIZE.width - SIZE.labels - SIZE.right);
  const height = SIZE.top + cases.length * SIZE.row + SIZE.bottom;

  const axis = Array.from({ length: high - low + 1 }, (_, step) => 2 ** (low + step)).flatMap((ratio) => [
    box(ratio === 1 ? 'level' : 'rule', xOf(ratio), SIZE.top - 4, 1, cases.length * SIZE.row + 4),
    text('note middle', xOf(ratio), SIZE.top - 14, `${ratio}×`),
  ]);
  const legend = ['one thread', 'two threads']
    .slice(0, threadCounts.length)
    .flatMap((words, at) => [
      box(`threads${at + 1}`, SIZE.width - 220 + 105 * at, 19, SIZE.swatch, SIZE.swatch),
      text('', SIZE.width - 205 + 105 * at, 25, words),
    ]);
  const bars = cases.flatMap((result, row) => {
    const top = SIZE.top + row * SIZE.row;
    const pair = threadCounts.flatMap((threads) => {
      const ratio = lead(result, threads);
      const [left, right] = [xOf(Math.min(1, ratio)), xOf(Math.max(1, ratio))];
      const y = top + (threads - 1) * (bar + 2);
      const words = `${asRatio(ratio)} ${LIBRARIES[fastestPeer(result, threads).library].title}`;
      return [box(`threads${threads}`, left, y, right - left, bar), text('note', right + 6, y + bar / 2 + 1, words)];
    });
    return [text('end', SIZE.labels - 12, top + SIZE.bars / 2, result.title), ...pair];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${SIZE.width} ${height}" role="img">`,
    `<title>${TITLE}</title><style>${STYLE}</style>`,
    box('paper', 0, 0, SIZE.width, height),
    text('title', 16, 25, TITLE),
    ...[legend, axis, bars].flat(),
    '</svg>\n',
  ].join('\n');
}
