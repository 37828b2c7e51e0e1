#include "ops/spatial/resample.h"

#include "ops/tensors/arguments.h"
#include "ops/tensors/copy.h"

namespace fourlane::ops {
namespace {

Tensor resample(const Tensor& input, int axis, const Ref<Taps>& taps) {
  if (!taps) return input;
  const Tensor x = contiguous(input);
  Shape shape = x.shape();
  shape[axis] = taps->outputs;
  const Tensor output = x.size() == 0 ? zeros(shape, x.dtype()) : Tensor::empty(shape, x.dtype());
  if (x.size() > 0 && output.size() > 0) {
    kernels::resample(output.data(), x.data(), x.dtype(), {taps->terms.data(), taps->count},
                      size_between(shape, 0, axis), taps->outputs, taps->inputs, output.stride(axis));
  }
  return record(saved::Resample{axis, taps}, output, {x});
}

}  // namespace

Tensor resample_images(const Tensor& input, FunctionRef<Ref<Taps>(int axis)> taps_for) {
  const Tensor x = computable(input);
  const int last = x.rank() - 1;
  const Ref<Taps> rows = taps_for(0);
  const Ref<Taps> columns = taps_for(1);
  // The width costs more per element, so its turn is while the image has fewest rows.
  const Tensor output = rows && rows->outputs < rows->inputs ? resample(resample(x, last - 1, rows), last, columns)
                                                             : resample(resample(x, last, columns), last - 1, rows);
  return unshared(to(output, input.dtype()), input);
}

Tensor resample_transposed(const Tensor& grad, int axis, const Taps& taps) {
  const Ref<Taps> transposed(new Taps(taps.outputs, taps.inputs, static_cast<int64_t>(taps.count)));
  for (size_t i = 0; i < taps.count; ++i) transposed->add(taps.terms[i].from, taps.terms[i].to, taps.terms[i].weight);
  return resample(grad, axis, transposed);
}

}  // namespace fourlane::ops
