// Counts the operators that an ONNX file has. A profile has them only after fusion, and only once the model runs.
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';

/** The field numbers of onnx.proto. */
const FIELDS = { graph: 7, nodes: 1, op: 4, attributes: 5, subgraph: 6 };

function* fieldsOf(message: Uint8Array, wanted: number): Generator<Uint8Array> {
  const reader = new BinaryReader(message);
  while (reader.pos < reader.len) {
    const [field, type] = reader.tag();
    if (field === wanted && type === WireType.LengthDelimited) yield reader.bytes();
    else reader.skip(type, field);
  }
}

/** The commonest first, with those in branches and loops. `model` is a file that has loaded, and so is sound. */
export function countOperators(model: Uint8Array): [op: string, count: number][] {
  const counts = new Map<string, number>();
  const decoder = new TextDecoder();
  function visit(graph: Uint8Array): void {
    for (const node of fieldsOf(graph, FIELDS.nodes)) {
      const op = decoder.decode([...fieldsOf(node, FIELDS.op)].at(-1));
      counts.set(op, (counts.get(op) ?? 0) + 1);
      for (const attribute of fieldsOf(node, FIELDS.attributes))
        [...fieldsOf(attribute, FIELDS.subgraph)].forEach(visit);
    }
  }
  [...fieldsOf(model, FIELDS.graph)].forEach(visit);
  return [...counts].sort((a, b) => b[1] - a[1]);
}
