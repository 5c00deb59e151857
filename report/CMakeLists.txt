find_file(TILETUNE_CHART_JS NAMES chart.min.js chart.umd.js PATHS /usr/share/javascript/chart.js
          NO_DEFAULT_PATH DOC "Chart.js 3.9 as one script, which the dashboard embeds")
if(NOT TILETUNE_CHART_JS)
  message(WARNING "The dashboard will have no charts. For them, install libjs-chart.js, or set "
                  "TILETUNE_CHART_JS to a chart.min.js of version 3.9.")
  set(TILETUNE_CHART_JS "")
elseif(NOT EXISTS "${TILETUNE_CHART_JS}")
  message(FATAL_ERROR "TILETUNE_CHART_JS names ${TILETUNE_CHART_JS}, which does not exist.")
endif()

# They become one script, in this order.
set(scripts
  page/format.js
  page/elements.js
  page/table.js
  page/charts.js
  page/model.js
  page/best.js
  page/roofline.js
  page/history.js
  page/search.js
  page/parameters.js
  page/failures.js
  page/trials.js
  page/dialog.js
  page/watch.js
  page/main.js)
add_custom_command(
  OUTPUT Page.cpp
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${TILETUNE_CHART_JS} "-DSCRIPTS=${scripts}"
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/Page.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/EmbedPage.cmake
  DEPENDS EmbedPage.cmake page/page.html page/page.css page/chart-licence.txt ${scripts}
          ${TILETUNE_CHART_JS}
  VERBATIM)

add_folder(report USES results SOURCES ${CMAKE_CURRENT_BINARY_DIR}/Page.cpp)
