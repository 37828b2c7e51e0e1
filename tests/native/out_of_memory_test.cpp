#include <gtest/gtest.h>

#include <new>
#include <stdexcept>

#include "autograd/leaf.h"
#include "autograd/optimizers.h"
#include "backward.h"
#include "failing_heap.h"
#include "ops/elementwise/elementwise.h"
#include "ops/reductions/reduce.h"
#include "ops/tensors/copy.h"
#include "ops/tensors/views.h"
#include "ops/tensors/writes.h"
#include "runtime/allocator.h"
#include "support.h"
#include "workers.h"
#include "workloads.h"

namespace fourlane::test {
namespace {

// The result of `call`, or none if it reported that memory ran out after `allowed` allocations.
Tensor attempt(int allowed, FunctionRef<Tensor()> call) {
  Tensor result;
  ErrorKind kind = ErrorKind::kOutOfMemory;
  fail_allocations_after(allowed);
  try {
    result = call();
  } catch (const Error& error) {
    kind = error.kind;
  } catch (const std::bad_alloc&) {
    kind = ErrorKind::kOutOfMemory;
  }
  const bool ran_out = stop_failing_allocations();
  if (kind != ErrorKind::kOutOfMemory || (!ran_out && !result.defined()))
    throw std::logic_error("another error was thrown");
  return result;
}

// Fails the first allocation of `call`, then the second, and so on until it succeeds.
void expect_clean_failures(FunctionRef<Tensor()> call) {
  const Tensor expected = call();
  const int blocks = live_blocks();
  const size_t bytes = memory_use().bytes;
  Tensor result;
  int failures = 0;
  for (; !(result = attempt(failures, call)).defined(); ++failures) {
    const int leaked = live_blocks() - blocks;
    ASSERT_EQ(leaked, 0) << "after " << failures << " allocations";
    ASSERT_EQ(memory_use().bytes, bytes);
    ASSERT_TRUE(grad_enabled());
  }
  EXPECT_GT(failures, 0);
  expect_same(result, expected);
}

}  // namespace

TEST(OutOfMemory, InOps) {
  const Tensor images = whole_numbers({2, 16, 4, 4});
  for (const Workload& workload : workloads()) {
    SCOPED_TRACE(workload.name);
    expect_clean_failures([&] { return workload.run(images); });
  }
}

TEST(OutOfMemory, InGradients) {
  const Tensor images = whole_numbers({2, 16, 4, 4});
  for (const Workload& workload : workloads()) {
    SCOPED_TRACE(workload.name);
    expect_clean_failures([&] { return squared_sum_gradient(workload, images); });
  }
}

TEST(OutOfMemory, WithWorkers) {
  const Workers workers(2);
  const Tensor images = whole_numbers({2, 16, 16, 16});
  for (const Workload& workload : workloads()) {
    SCOPED_TRACE(workload.name);
    expect_clean_failures([&] { return workload.run(images); });
  }
  EXPECT_EQ(allocations_by_workers(), 0);
}

TEST(OutOfMemory, LeavesTheGraphForAnotherBackward) {
  Tensor x = whole_numbers({5});
  autograd::set_requires_grad(x, true);
  const Tensor loss = ops::sum(x * x + x, {});
  const auto backward = [&] {
    autograd::backward(loss);
    return x;
  };
  for (int allowed = 0; !attempt(allowed, backward).defined(); ++allowed)
    ASSERT_FALSE(autograd::gradient_of(x).defined());
  expect_values(autograd::gradient_of(x), {5}, [&](const Dims& p) { return 2 * at(x, p) + 1; });
}

TEST(OutOfMemory, WritesAllTargetsOrNone) {
  const Tensor first = whole_numbers({3, 5});
  const Tensor second = whole_numbers({3, 5}, DType::kBfloat16);
  const Tensor third = whole_numbers({5}, DType::kInt32);
  const Tensor packed = ops::to(whole_numbers({5}, DType::kInt8), DType::kInt4);
  const std::array<TensorRef, 3> targets{first, second, third};
  const std::array before{ops::clone(first), ops::clone(second), ops::clone(third)};
  const auto swap_and_unpack = [&] {
    ops::assign_all(targets, std::array<TensorRef, 3>{second, first, packed});
    return first;
  };
  int allowed = 0;
  for (; !attempt(allowed, swap_and_unpack).defined(); ++allowed) {
    for (size_t i = 0; i < targets.size(); ++i) {
      expect_same(targets[i], before[i]);
      ASSERT_EQ(targets[i].get().storage()->write_count(), 0U);
    }
  }
  EXPECT_GT(allowed, 0);
  expect_same(first, ops::to(before[1], first.dtype()));
  expect_same(second, ops::to(before[0], second.dtype()));
  expect_same(third, ops::to(packed, third.dtype()));
}

TEST(OutOfMemory, NeverStopsAnUpdate) {
  for (const DType dtype : {DType::kBfloat16, DType::kFloat32, DType::kFloat64}) {
    for (Tensor parameter : in_each_layout(whole_numbers({37, 61}, dtype))) {
      const Tensor before = ops::clone(parameter);
      const Tensor slopes = whole_numbers(parameter.shape(), dtype, -2, 3);
      autograd::set_requires_grad(parameter, true);
      autograd::backward(ops::sum(parameter * slopes, {}));
      const Tensor steps = ops::zeros({}, DType::kFloat64);
      const Tensor velocity = ops::zeros(parameter.shape(), traits(dtype).compute);
      const auto update = [&] {
        autograd::scale_gradient(parameter, 2);
        autograd::sgd_step(parameter, steps, velocity, {0.25, 0, 0.5, 0, false, false});
        return parameter;
      };
      ASSERT_TRUE(attempt(0, update).defined());
      expect_values(parameter, before.shape(), [&](const Dims& p) { return at(before, p) - at(slopes, p) / 2; });
      expect_values(velocity, before.shape(), [&](const Dims& p) { return 2 * at(slopes, p); });
    }
  }
}

}  // namespace fourlane::test
