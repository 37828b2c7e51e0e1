#pragma once

// An LSTM or a GRU over a whole sequence: at each step one product, and one pass over the gates. All arrays are
// contiguous, with the gates in PyTorch's order. G is 4 for an LSTM and 3 for a GRU, and no size is 0.
namespace fourlane::kernels {

struct Recurrence {
  int steps;
  int batch;
  int size;
  /// [steps + 1, batch, size]: the first state, and then that after each step.
  float* hidden;
  /// The same for an LSTM's cell. Null for a GRU.
  float* cells;
  /// [steps, batch, 4 size]: what the gradient needs of each step's gates.
  float* gates;
};

/// Fills in all that follows the first state. `inputs` is [steps, batch, G size], `weight` [G size, size], and `bias`
/// [G size] or null.
void recur(const Recurrence& run, const float* inputs, const float* weight, const float* bias);

struct RecurrenceGradients {
  /// [steps + 2, batch, size]: for each row of `hidden`, and then for the last cell. Afterwards its first row is for
  /// the first state, and its last for the first cell.
  float* states;
  /// [steps, batch, G size] each, and filled in: for `inputs`, and for the products. In an LSTM they are one array.
  float* inputs;
  float* products;
};

/// `transposed_weight` is [size, G size].
void recur_back(const Recurrence& run, const RecurrenceGradients& gradients, const float* transposed_weight);

}  // namespace fourlane::kernels
