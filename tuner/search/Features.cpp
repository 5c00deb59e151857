#include "tuner/search/Features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

namespace tiletune::inline tuner_search {
namespace {

constexpr std::size_t mostItems = 8;

/// FNV-1a, cut to the 24 bits that a float holds exactly.
double fingerprint(std::string_view text) {
  std::uint32_t hash = 2166136261U;
  for (const char letter : text)
    hash = (hash ^ static_cast<unsigned char>(letter)) * 16777619U;
  return (hash ^ (hash >> 24U)) & 0xffffffU;
}

/// Zero lies a step below one, and negative numbers mirror the positive ones.
double magnitude(double number) {
  const double size = std::abs(number);
  return std::copysign(size < 1 ? size : 1 + std::log2(size), number);
}

} // namespace

double Features::Feature::unscaled(const Value &whole) const {
  const bool hasItem = item && whole.isList() && *item < whole.list().size();
  const Value value = hasItem ? whole.list()[*item] : whole;
  if (kind == FeatureKind::Identity)
    return item && !hasItem ? -1 : fingerprint(value.literal());
  if (kind == FeatureKind::Magnitude)
    return value.isNumber() ? magnitude(value.number()) : 0;
  const auto bits =
      static_cast<std::uint64_t>(value.isInteger() && value.integer() > 0 ? value.integer() : 1);
  if (kind == FeatureKind::PowerOfTwo)
    return std::has_single_bit(bits) ? 1 : 0;
  return std::countr_zero(bits);
}

Features::Features(const Space &space) : space(&space) {
  for (std::size_t parameter = 0; parameter < space.parameters.size(); ++parameter) {
    describe(parameter, std::nullopt);
    std::size_t items = 0;
    for (const Value &value : space.parameters[parameter].values)
      items = std::max(items, value.isList() ? value.list().size() : 0);
    for (std::size_t item = 0; item < std::min(items, mostItems); ++item)
      if (space.parameters[parameter].values.size() > 2)
        describe(parameter, item);
  }
}

void Features::describe(std::size_t parameter, std::optional<std::size_t> item) {
  if (add({parameter, item, FeatureKind::Identity}) <= 2)
    return;
  add({parameter, item, FeatureKind::Magnitude});
  // Among powers of two, the alignment would only repeat the magnitude.
  if (add({parameter, item, FeatureKind::PowerOfTwo}) > 1)
    add({parameter, item, FeatureKind::Alignment});
}

/// Returns how many values the feature takes, and keeps it if that is more than one.
std::size_t Features::add(Feature feature) {
  const Value::List &values = space->parameters[feature.parameter].values;
  std::set<double> distinct;
  for (const Value &value : values)
    distinct.insert(feature.unscaled(value));
  if (distinct.size() < 2)
    return distinct.size();
  if (feature.kind != FeatureKind::Identity) {
    feature.range = *distinct.rbegin() - *distinct.begin();
    feature.middle = *distinct.begin() + (feature.range / 2);
  }
  for (const Value &value : values)
    feature.byPosition.push_back(feature.of(value));
  features.push_back(std::move(feature));
  return distinct.size();
}

std::vector<FeatureKind> Features::kinds() const {
  std::vector<FeatureKind> result;
  result.reserve(features.size());
  for (const Feature &feature : features)
    result.push_back(feature.kind);
  return result;
}

Points Features::of(std::span<const Config> configs) const {
  Points points(configs.size(), features.size());
  for (Eigen::Index row = 0; row < points.rows(); ++row)
    for (Eigen::Index column = 0; column < points.cols(); ++column)
      points(row, column) = features[column].byPosition[configs[row][features[column].parameter]];
  return points;
}

Points Features::of(std::span<const Bindings> configs) const {
  Points points(configs.size(), features.size());
  for (Eigen::Index column = 0; column < points.cols(); ++column) {
    const Feature &feature = features[column];
    const Parameter &parameter = space->parameters[feature.parameter];
    for (Eigen::Index row = 0; row < points.rows(); ++row) {
      const Value *value = lookup(configs[row], parameter.name);
      const float number = feature.of(value ? *value : parameter.values[0]);
      points(row, column) =
          feature.kind == FeatureKind::Identity ? number : std::clamp(number, -2.0F, 2.0F);
    }
  }
  return points;
}

} // namespace tiletune::inline tuner_search
