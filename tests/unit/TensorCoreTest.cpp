#include "runtime/emulator/instructions/TensorCore.h"

#include <gtest/gtest.h>

#include <cmath>

namespace tiletune {
namespace {

constexpr int ampere = 80;
constexpr int hopper = 90;

/// `start` plus the products of the pairs, in an instruction that takes 32 bytes along k.
double sumOn(int capability, double start, const std::vector<std::pair<double, double>> &pairs,
             const FloatFormat &format = halfFormat) {
  const ValueType input{ValueType::Kind::Float, 1U + format.exponentBits + format.fractionBits,
                        &format};
  Factors rows(input, Factors::strip, 256 / input.bits);
  Factors columns = rows;
  for (std::size_t k = 0; k < pairs.size(); ++k)
    std::tie(rows.values[k * Factors::strip], columns.values[k * Factors::strip]) = pairs[k];
  std::vector sums(Factors::strip * Factors::strip, start);
  multiplyOnTensorCores(rows, columns, sums, {ValueType::Kind::Float}, capability);
  return static_cast<float>(sums[0]);
}

TEST(TensorCore, RoundsTowardZeroWhereRoundingToNearestWouldGoUp) {
  for (const int capability : {ampere, hopper})
    for (const double sign : {1.0, -1.0})
      EXPECT_EQ(sumOn(capability, sign, {{sign * 0x1p-12, 0x3p-12}}), sign * (1 + 0x1p-23));
}

TEST(TensorCore, HopperKeepsOneMoreBitOfEachProductThanAmpere) {
  const std::vector eight(8, std::pair(0x1p-12, 0x1p-13));
  EXPECT_EQ(sumOn(hopper, 1, eight), 1 + 0x1p-22);
  EXPECT_EQ(sumOn(ampere, 1, eight), 1);
  EXPECT_EQ(sumOn(hopper, 1, std::vector(16, std::pair(0x1p-13, 0x1p-13))), 1);
}

TEST(TensorCore, AmpereRoundsAfterEightProductsAndHopperAfterSixteen) {
  std::vector apart(9, std::pair(0.0, 0.0));
  apart.front() = apart.back() = {0x1p-12, 0x1p-12};
  EXPECT_EQ(sumOn(hopper, 1, apart), 1 + 0x1p-23);
  EXPECT_EQ(sumOn(ampere, 1, apart), 1);
}

TEST(TensorCore, KeepsThirteenBitsOfASumOfEightBitFloats) {
  EXPECT_EQ(sumOn(hopper, 1, {{0x1p-6, 0x1p-7}}, e4m3Format), 1 + 0x1p-13);
  EXPECT_EQ(sumOn(hopper, 1, std::vector(32, std::pair(0x1p-7, 0x1p-7)), e4m3Format), 1);
}

TEST(TensorCore, IsExactOnSmallIntegersAndKeepsSpecialValues) {
  for (const int capability : {ampere, hopper}) {
    EXPECT_EQ(sumOn(capability, 0x1p23, std::vector(15, std::pair(1.0, -1.0))), 0x1p23 - 15);
    EXPECT_EQ(sumOn(capability, 0, {}), 0);
    EXPECT_EQ(sumOn(capability, 0x1p-140, {{0, 65504}}), 0x1p-140);
    EXPECT_EQ(sumOn(capability, 1, {{HUGE_VAL, -2}}), -HUGE_VAL);
    EXPECT_TRUE(std::isnan(sumOn(capability, 1, {{HUGE_VAL, 0}})));
    EXPECT_EQ(sumOn(capability, 0, {{0x1p127, 0x1p127}}, bfloatFormat), HUGE_VAL);
  }
}

} // namespace
} // namespace tiletune
