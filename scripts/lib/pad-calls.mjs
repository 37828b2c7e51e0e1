// WebKit's interpreter, as of WebKitGTK 2.50, looks for the handler of a `call_indirect` at the instruction after it.
// Where a try block starts or ends there, the wrong destructors run: https://bugs.webkit.org/show_bug.cgi?id=305148
import loadWabt from 'wabt';

const FEATURES = { exceptions: true, threads: true, relaxed_simd: true };
const CALL_AT_EDGE_OF_TRY = /^ *call_indirect .*\n(?= *(try|catch|delegate))/gm;

const { readWasm, parseWat } = await loadWabt();

/** `binary` with a `nop` between each such call and the edge. Nothing else moves, and compilers emit nothing for it. */
export function withPaddedCalls(binary) {
  const original = readWasm(binary, FEATURES);
  const padded = parseWat('padded', original.toText({}).replace(CALL_AT_EDGE_OF_TRY, '$&nop\n'), FEATURES);
  const { buffer } = padded.toBinary({});
  for (const module of [original, padded]) module.destroy();
  return Buffer.from(buffer);
}
