#include "results/Messages.h"

#include <gtest/gtest.h>

namespace tiletune {
namespace {

TEST(Messages, EachNumberBecomesOneMark) {
  EXPECT_EQ(gistOf("got -1.5e-07 at [12, 3], not 2e+3."), "got # at [#, #], not #.");
  EXPECT_EQ(gistOf("non-zero after 3 tries: 4elements"), "non-zero after # tries: #elements");
}

TEST(Messages, OnlyALeadingLocationKeepsItsNumbers) {
  EXPECT_EQ(gistOf("k2.mlir:7:15: size 8"), "k2.mlir:7:15: size #");
  EXPECT_EQ(gistOf("k2.mlir:7: size 8"), "k#.mlir:#: size #");
  EXPECT_EQ(gistOf("at k.mlir:7:15: size 8"), "at k.mlir:#:#: size #");
}

TEST(Messages, OnlyTheStartOfTheFirstLineCounts) {
  EXPECT_EQ(gistOf("failed\nin detail"), "failed");
  EXPECT_EQ(gistOf(std::string(500, 'x')), std::string(400, 'x'));
  EXPECT_EQ(gistOf(""), "");
}

} // namespace
} // namespace tiletune
