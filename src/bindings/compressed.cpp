// Sparse and quantized tensors.
#include "bindings/bind.h"
#include "ops/compressed/quantized.h"
#include "ops/compressed/sparse.h"

namespace fourlane::bindings {

using ops::QuantizedTensor;
using ops::SparseTensor;

EMSCRIPTEN_BINDINGS(sparse) {
  bind("sparseFromCoordinates", SparseTensor::from_coordinates);
  bind("sparseFromRows", SparseTensor::from_rows);
  bind("sparseFromDense", SparseTensor::from_dense);
  bind("sparseCount", +[](const SparseTensor& sparse) { return sparse.count(); });
  bind("sparseBytes", +[](const SparseTensor& sparse) { return sparse.nbytes(); });
  bind("sparseValues", +[](const SparseTensor& sparse) { return sparse.values(); });
  bind("sparseOffsets", +[](const SparseTensor& sparse) { return sparse.offsets(); });
  bind("sparseCoordinates", +[](const SparseTensor& sparse) { return sparse.coordinates(); });
  bind("sparseRowStarts", +[](const SparseTensor& sparse) { return sparse.row_starts(); });
  bind("sparseToDense", +[](const SparseTensor& sparse) { return sparse.to_dense(); });
  bind("sparseLinear", ops::sparse_linear);
  bind("sparseMatmul", ops::sparse_matmul);
}

EMSCRIPTEN_BINDINGS(quantized) {
  bind(
      "quantizedStart", +[](const Shape& shape, ops::QuantizedFormat format) {
        return Ref<QuantizedTensor>(new QuantizedTensor(shape, format));
      });
  bind("quantizedAppendRows", +[](QuantizedTensor& tensor, const Tensor& dense) { tensor.append_rows(dense); });
  bind("quantizedAppendBytes", +[](QuantizedTensor& tensor, const Tensor& bytes) { tensor.append_bytes(bytes); });
  bind(
      "quantizedFinish", +[](const Ref<QuantizedTensor>& tensor) {
        tensor->require_complete();
        return tensor;
      });
  bind(
      "quantizedRowBytes", +[](ops::QuantizedFormat format, int columns) {
        return static_cast<double>(QuantizedTensor::row_bytes(format, columns));
      });
  bind("quantizedToDense", +[](const QuantizedTensor& tensor) { return tensor.to_dense(); });
  bind("quantizedToBytes", +[](const QuantizedTensor& tensor) { return tensor.to_bytes(); });
  bind("quantizedLinear", ops::quantized_linear);
  bind("quantizedEmbedding", ops::quantized_embedding);
}

}  // namespace fourlane::bindings
