#pragma once

#include <string_view>

namespace tiletune::inline report {

/// page/page.html with its style and scripts, before and after the place for the data.
/// EmbedPage.cmake writes their definitions.
std::string_view pageBeforeData();
std::string_view pageAfterData();

} // namespace tiletune::inline report
