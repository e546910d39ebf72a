find_package(nlohmann_json REQUIRED)

# The program carries the page's text, with its style and its script in place.
file(GLOB page_files CONFIGURE_DEPENDS page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
file(READ page/page.css style)
set(script "")
foreach(part scene timeline order page)
  file(READ page/${part}.js text)
  string(APPEND script "${text}")
endforeach()
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT page.inc CONTENT "R\"page(@page@)page\"" @ONLY)

# It needs only ir, which its user supplies.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tarry_inspect STATIC ${sources})
target_precompile_headers(tarry_inspect REUSE_FROM tarry_headers)
target_include_directories(tarry_inspect SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tarry_inspect PUBLIC tarry_internal nlohmann_json::nlohmann_json)
