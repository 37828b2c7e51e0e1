// Quantized matrices of any size, pieced together from blocks whose weights the `gguf` package worked out.
const { QuantizedTensor, Random } = require('fourlane');
const { blocks } = require('../fixtures/quantized/blocks.json');

const FORMATS = Object.keys(blocks);

const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
const floatsOf = (base64) => new Float32Array(bytesOf(base64).buffer);

const decoded = Object.fromEntries(
  FORMATS.map((format) => [format, [bytesOf(blocks[format].bytes), floatsOf(blocks[format].weights)]]),
);

/** The matrix, its bytes and its flat dense values. The last block of a row may reach past `columns`. */
function matrixOf(format, rows, columns) {
  const { blockSize, blockBytes } = blocks[format];
  const [allBytes, allWeights] = decoded[format];
  const perRow = Math.ceil(columns / blockSize);
  const bytes = new Uint8Array(rows * perRow * blockBytes);
  const values = new Float32Array(rows * columns);
  const random = new Random(rows);
  for (let block = 0; block < rows * perRow; block++) {
    const pick = random.nextInt(allBytes.length / blockBytes);
    const column = (block % perRow) * blockSize;
    const weights = allWeights.subarray(pick * blockSize).subarray(0, Math.min(blockSize, columns - column));
    bytes.set(allBytes.subarray(pick * blockBytes, (pick + 1) * blockBytes), block * blockBytes);
    values.set(weights, Math.floor(block / perRow) * columns + column);
  }
  return { quantized: QuantizedTensor.fromByteArray(bytes, { format, shape: [rows, columns] }), bytes, values };
}

module.exports = { bytesOf, floatsOf, FORMATS, matrixOf };
