// Single instructions, against results that follow from the PTX ISA.

#include "runtime/emulator/EmulatedLaunch.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace tiletune {
namespace {

/// What one thread leaves in the 32-bit register r.
std::uint32_t resultOf(std::string_view statements, std::string_view functions = "") {
  DeviceProgram program(fmt::format(R"(.version 8.0
.target sm_90a
{}
.visible .entry f(.param .u64 out) {{
  .reg .b32 r, s; .reg .b16 h, g; .reg .b64 d; .reg .pred p, q;
  {}
  ld.param.u64 d, [out];
  st.global.b32 [d], r;
}})",
                                    functions, statements),
                        90);
  std::uint32_t result = 0;
  void *address = &result;
  const std::array<void *, 1> parameters{static_cast<void *>(&address)};
  const Launch launch{"f"};
  AccessCounts counts;
  EmulatedLaunch(program, launch, {{"the result", reinterpret_cast<Address>(address), 4}},
                 parameters.data())
      .runCluster(0, CheckLevel::Races, counts);
  return result;
}

void expectResults(std::initializer_list<std::pair<const char *, std::uint32_t>> cases) {
  for (const auto &[statements, expected] : cases)
    EXPECT_EQ(resultOf(statements), expected) << statements;
}

TEST(Ptx, IntegersWrapAndShiftsClamp) {
  expectResults({{"mul.hi.s32 r, -2, 0x40000000;", 0xffffffff},
                 {"mul.hi.u32 r, -2, 0x40000000;", 0x3fffffff},
                 {"mul.hi.s64 d, -3, 0x4000000000000000; cvt.u32.u64 r, d;", 0xffffffff},
                 {"mul.wide.s16 r, -3, 1000;", -3000},
                 {"div.s32 r, -7, 2;", -3},
                 {"rem.s32 r, -7, 2;", -1},
                 {"div.s32 r, 0x80000000, -1;", 0x80000000},
                 {"shr.s32 r, -8, 40;", -1},
                 {"shl.b32 r, 1, 32;", 0},
                 {"mov.b16 h, 0x8000; shr.s16 h, h, 3; cvt.u32.u16 r, h;", 0xf000},
                 {"add.cc.u32 s, -1, 1; addc.u32 r, 5, 0;", 6},
                 {"sub.cc.u32 s, 0, 1; subc.u32 r, 5, 0;", 4},
                 {"max.s16x2 r, 0x0001ffff, 0xffff0002;", 0x00010002}});
}

TEST(Ptx, BitFields) {
  expectResults({{"bfe.s32 r, 0xf00, 8, 4;", 0xffffffff},
                 {"bfe.u32 r, 0xf0000000, 28, 8;", 0xf},
                 {"bfi.b32 r, 0xff, 0, 30, 8;", 0xc0000000},
                 {"prmt.b32 r, 0x03020180, 0x07060504, 0x8741;", 0xff070401},
                 {"shf.l.wrap.b32 r, 0x80000000, 1, 33;", 3},
                 {"lop3.b32 r, 0xf0, 0xcc, 0xaa, 0x96;", 0x96},
                 {"clz.b32 r, 0;", 32},
                 {"bfind.s32 r, -1;", 0xffffffff},
                 {"brev.b32 r, 1;", 0x80000000}});
}

TEST(Ptx, FloatsRoundAndSaturateAsTheirModifiersSay) {
  expectResults(
      {{"add.rp.f32 r, 0f3f800000, 0f30000000;", 0x3f800001},
       {"fma.rm.f32 r, 0f3f800000, 0f3f800000, 0fb0000000;", 0x3f7fffff},
       {"mul.ftz.f32 r, 0f00800000, 0f3f000000;", 0},
       {"max.f32 r, 0f7fc00000, 0f3f800000;", 0x3f800000},
       {"min.f32 r, 0f00000000, 0f80000000;", 0x80000000},
       {"max.NaN.f32 s, 0f3f800000, 0f7fc00000; setp.nan.f32 p, s, s; selp.b32 r, 1, 0, p;", 1},
       {"add.rn.f16x2 r, 0x3c004000, 0x3c004000;", 0x40004400},
       {"setp.lt.f16x2 p|q, 0x3c004000, 0x40003c00; selp.b32 r, 2, 0, q; @p or.b32 r, r, 1;", 2},
       {"cvt.rzi.s32.f32 r, 0f7f800000;", 0x7fffffff},
       {"cvt.rzi.u32.f32 r, 0fbf800000;", 0},
       {"cvt.rni.s32.f32 r, 0f40200000;", 2},
       {"cvt.sat.s8.s32 r, -300;", -128},
       {"cvt.rn.f16x2.f32 r, 0f477ff000, 0f33000001;", 0x7c000001},
       {"cvt.rz.f16.f32 h, 0f4f000000; cvt.u32.u16 r, h;", 0x7bff},
       {"cvt.rn.bf16.f32 h, 0f3f818000; cvt.u32.u16 r, h;", 0x3f82},
       {"cvt.rn.satfinite.e4m3x2.f32 h, 0f4f000000, 0fbf800000; cvt.u32.u16 r, h;", 0x7eb8}});
}

TEST(Ptx, CallsAndSwitches) {
  EXPECT_EQ(
      resultOf(
          "{ .param .b32 a, b; st.param.b32 [a], 21; call (b), twice, (a); ld.param.b32 r, [b]; }",
          ".func (.param .b32 y) twice(.param .b32 x) { .reg .b32 t; ld.param.b32 t, [x]; "
          "add.s32 t, t, t; st.param.b32 [y], t; ret; }"),
      42);
  EXPECT_EQ(resultOf("mov.b32 r, 1; list: .branchtargets a, b; brx.idx r, list; a: mov.b32 r, 7; "
                     "b: add.s32 r, r, 1;"),
            2);
}

TEST(Ptx, WhatIsUnknownIsAGapOnlyOnceItIsReached) {
  EXPECT_EQ(resultOf("mov.b32 r, 3; bra end; tex.1d.v4.f32.s32 r, [d]; end:"), 3);
  for (const char *statement : {"dp4a.u32.u32 r, s, s, s;", "add.sat.s32 r, s, s;", "mov.b32 r,"}) {
    try {
      resultOf(statement);
      ADD_FAILURE() << statement;
    } catch (const KernelFailure &failure) {
      EXPECT_STREQ(failure.stage, "emulate") << failure.what();
    }
  }
}

} // namespace
} // namespace tiletune
