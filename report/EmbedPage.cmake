# cmake -DCHART_JS=FILE -DSCRIPTS=LIST -DOUTPUT=FILE -P EmbedPage.cmake
# Puts the style and the scripts into page/page.html, and writes the C++ file that holds the result.

set(folder ${CMAKE_CURRENT_LIST_DIR}/page)
file(READ ${folder}/page.html page)
file(READ ${folder}/page.css STYLE)
file(READ ${folder}/chart-licence.txt CHART_LICENCE)
if(CHART_JS)
  file(READ ${CHART_JS} CHART)
endif()
# A browser's developer tools would try to fetch it.
string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" CHART "${CHART}")

set(SCRIPT "")
foreach(file IN LISTS SCRIPTS)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${file} text)
  string(APPEND SCRIPT "${text}\n")
endforeach()

set(DATA [[)page"sv; }
std::string_view pageAfterData() { return R"page(]])
string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${OUTPUT} "#include \"report/Page.h\"
namespace tiletune::inline report {
using namespace std::string_view_literals;
std::string_view pageBeforeData() { return R\"page(${page})page\"sv; }
}
")
