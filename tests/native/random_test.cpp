#include "ops/random/random.h"

#include <gtest/gtest.h>

#include <cmath>

#include "ops/indexing/ordering.h"
#include "ops/random/sampling.h"
#include "support.h"

namespace fourlane::test {
namespace {

constexpr int kDraws = 4000;
// Five standard deviations of a share of that many draws.
constexpr double kShareTolerance = 0.04;

// Checks how often each of 0, 1, 2 and 3 is in a column of `draws`.
void expect_shares(const Tensor& draws, Dims place, const std::array<double, 4>& shares) {
  for (int value = 0; value < 4; ++value) {
    const double count = sum_over(kDraws, [&](int i) { return at(draws, moved(place, 0, i)) == value ? 1 : 0; });
    EXPECT_NEAR(count / kDraws, shares[value], shares[value] == 0 ? 0 : kShareTolerance) << value;
  }
}

Tensor in_every_row(const std::array<double, 4>& row) {
  return tabulate({kDraws, 4}, DType::kFloat32, [&](const Dims& p) { return row[p[1]]; });
}

}  // namespace

// By exact arithmetic from the definitions of xoshiro256** and SplitMix64.
TEST(Random, KeepsItsStream) {
  Random random{{1, 2, 3, 4}};
  for (const uint64_t bits : {11520ULL, 0ULL, 1509978240ULL, 1215971899390074240ULL})
    EXPECT_EQ(random.next_bits(), bits);
  EXPECT_EQ(Random::seeded(0).state[0], 0xE220A8397B1DCDAF);
}

TEST(Random, FillsFollowTheirDistributions) {
  Random random = Random::seeded(2);
  const Tensor normal = ops::randn({kDraws + 1}, 1, 2, DType::kFloat32, random);
  EXPECT_NEAR(sum_over(kDraws, [&](int i) { return at(normal, {i}); }) / kDraws, 1, 0.16);
  EXPECT_NEAR(sum_over(kDraws, [&](int i) { return std::fabs(at(normal, {i}) - 1) < 2 ? 1 : 0; }) / kDraws, 0.6827,
              kShareTolerance);
  for (const DType dtype : kSomeDTypes)
    expect_shares(ops::random_int({kDraws}, 0, 3, dtype, random), {0}, {1 / 3.0, 1 / 3.0, 1 / 3.0, 0});
  expect_shares(ops::dropout(whole_numbers({kDraws}, DType::kFloat32, 1, 1), 2 / 3.0, random), {0},
                {2 / 3.0, 0, 0, 1 / 3.0});
  const Tensor shuffled = ops::randperm(257, DType::kInt64, random);
  expect_values(ops::sort(shuffled, 0, false).values, {257}, [](const Dims& p) { return p[0]; });
  EXPECT_EQ(ops::random_int({9}, INT64_MIN, INT64_MAX, DType::kInt64, random).size(), 9);
}

TEST(Random, UniformExcludesMaxAfterRounding) {
  Random random = Random::seeded(3);
  expect_values(ops::uniform({300}, 256, 258, DType::kBfloat16, random), {300}, [](const Dims&) { return 256; });
  EXPECT_STREQ(refusal_of([&] { ops::uniform({1}, 256.5, 258, DType::kBfloat16, random); }),
               "bfloat16 has no value from min 256.5 up to max 258");
}

TEST(Sampling, MultinomialFollowsItsWeights) {
  Random random = Random::seeded(4);
  const Tensor weights = in_every_row({1, 0, 3, 0});
  expect_shares(ops::multinomial(weights, 2, true, random), {0, 1}, {0.25, 0, 0.75, 0});
  expect_shares(ops::multinomial(weights, 2, false, random), {0, 1}, {0.75, 0, 0.25, 0});
  EXPECT_STREQ(refusal_of([&] { ops::multinomial(weights, 3, false, random); }),
               "row 0 has 2 probabilities above 0, but needs 3");
}

TEST(Sampling, SampleKeepsTheLikeliest) {
  Random random = Random::seeded(5);
  const Tensor logits = in_every_row({std::log(0.1), std::log(0.4), std::log(0.2), std::log(0.3)});
  expect_shares(ops::sample(logits, 0.5, 0, 1, random), {0}, {1 / 30.0, 16 / 30.0, 4 / 30.0, 9 / 30.0});
  expect_shares(ops::sample(logits, 1, 3, 1, random), {0}, {0, 4 / 9.0, 2 / 9.0, 3 / 9.0});
  expect_shares(ops::sample(logits, 1, 0, 0.65, random), {0}, {0, 4 / 7.0, 0, 3 / 7.0});
  expect_shares(ops::sample(logits, 0, 0, 1, random), {0}, {0, 1, 0, 0});
}

TEST(Sampling, AWideNucleusIsFoundWhole) {
  Random random = Random::seeded(6);
  const Tensor draws = ops::sample(whole_numbers({60, 256}, DType::kFloat32, 0, 0), 1, 0, 0.5, random);
  double greatest = 0;
  for (int i = 0; i < 60; ++i) greatest = std::max(greatest, at(draws, {i}));
  EXPECT_GT(greatest, 100);
  EXPECT_LT(greatest, 128);
}

}  // namespace fourlane::test
