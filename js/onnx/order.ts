// ONNX asks that a node follow those that it reads, but onnxruntime does not, and its float16 converter appends Casts.
import { type Graph, type Node, readsOf } from './graph.js';

/** Moves each node before its first reader. A cycle stays out of order, and is refused when it is compiled. */
export function sortNodes(graph: Graph): void {
  const makers = new Map(graph.nodes.flatMap((node) => node.outputs.map((name) => [name, node] as const)));
  const seen = new Set<Node>();
  const sorted: Node[] = [];
  // A long chain would overflow the call stack.
  const waiting: { node: Node; reads: string[] }[] = [];
  const visit = (node?: Node) => {
    if (!node || seen.has(node)) return;
    seen.add(node);
    waiting.push({ node, reads: readsOf(node) });
  };
  for (const first of graph.nodes) {
    visit(first);
    while (waiting.length > 0) {
      const name = waiting.at(-1)!.reads.pop();
      if (name === undefined) sorted.push(waiting.pop()!.node);
      else visit(makers.get(name));
    }
  }
  graph.nodes = sorted;
}
