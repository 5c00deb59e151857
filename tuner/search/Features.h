#pragma once

#include "tuner/space/Space.h"

#include <Eigen/Core>

namespace tiletune::inline tuner_search {

/// A row for each configuration, a column for each feature.
using Points = Eigen::MatrixXf;

/// What a column of Points says about a value.
enum class FeatureKind : std::uint8_t {
  Identity,   ///< Which value it is. Two of these are equal or not; their difference means nothing.
  Magnitude,  ///< Its logarithm.
  PowerOfTwo, ///< Whether it is one.
  Alignment,  ///< How often 2 divides it.
  Forecast,   ///< How fast the configuration was elsewhere; see TransferModel.h.
  Metric,     ///< The logarithm of a metric of the compiled code; see MetricsModel.h.
  Merit,      ///< The same, signed so that more is usually faster.
};

/// Turns configurations into numbers that a model can compare. Over the space's own values, all
/// but identities lie between -0.5 and 0.5. A list is also described item by item.
class Features {
public:
  /// `space` must outlive it.
  explicit Features(const Space &space);

  std::vector<FeatureKind> kinds() const;
  Points of(std::span<const Config> configs) const;
  /// For configurations whose values need not be in the space.
  Points of(std::span<const Bindings> configs) const;

private:
  struct Feature {
    std::size_t parameter = 0;
    std::optional<std::size_t> item; ///< Of a list.
    FeatureKind kind = FeatureKind::Identity;
    double middle = 0;
    double range = 1;
    std::vector<float> byPosition;

    double unscaled(const Value &whole) const;
    float of(const Value &whole) const {
      return static_cast<float>((unscaled(whole) - middle) / range);
    }
  };

  void describe(std::size_t parameter, std::optional<std::size_t> item);
  std::size_t add(Feature feature);

  const Space *space;
  std::vector<Feature> features;
};

} // namespace tiletune::inline tuner_search
