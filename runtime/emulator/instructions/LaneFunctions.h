#pragma once

// Turns a function of one lane's values into a LaneFunction.

#include "runtime/emulator/machine/Code.h"

#include <cstring>

/// On a function whose loops gain much from wider vectors than every x86 CPU has.
#ifdef __x86_64__
#define TILETUNE_WIDE_VECTORS [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define TILETUNE_WIDE_VECTORS
#endif

namespace tiletune::inline runtime_emulator_instructions {

template <typename T>
using WordOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <typename T>
T fromWord(WordOf<T> word) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<T>(word);
  else
    return static_cast<T>(word);
}

template <typename T>
WordOf<T> toWord(T value) {
  if constexpr (std::is_floating_point_v<T>)
    return std::bit_cast<WordOf<T>>(value);
  else
    return static_cast<WordOf<T>>(value); // NOLINT(bugprone-signed-char-misuse): it is a number.
}

/// For a lambda without captures.
template <typename Lambda, typename Pointer = decltype(+Lambda())>
struct Lanewise;

template <typename Lambda, typename Result, typename... Sources>
struct Lanewise<Lambda, Result (*)(Sources...)> {
  static constexpr bool isResultWide = sizeof(Result) == 8;
  static constexpr std::array<bool, sizeof...(Sources)> areSourcesWide{sizeof(Sources) == 8 ...};

  [[gnu::always_inline]] static void run(void *result, const std::array<const void *, 4> &sources) {
    runOn(result, sources, std::index_sequence_for<Sources...>());
  }

  template <std::size_t... I>
  [[gnu::always_inline]] static void runOn(void *result, const std::array<const void *, 4> &sources,
                                           std::index_sequence<I...>) {
    // The result may be one of the sources.
    std::array<WordOf<Result>, warpSize> words;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      words[lane] = toWord(
          Lambda()(fromWord<Sources>(static_cast<const WordOf<Sources> *>(sources[I])[lane])...));
    std::memcpy(result, words.data(), sizeof words);
  }
};

} // namespace tiletune::inline runtime_emulator_instructions
