import { scope, type Tensor } from '../../index.js';

/** Takes over `input` and passes it through each layer. Only one layer's tensors are alive at a time. */
export function throughLayers<Layer>(
  input: Tensor,
  layers: readonly Layer[],
  apply: (x: Tensor, layer: Layer, index: number) => Tensor,
): Tensor {
  return layers.reduce((x, layer, index) => {
    const next = scope(() => apply(x, layer, index));
    x.delete();
    return next;
  }, input);
}
