# Turns each page in web/ into a C string.
file(GLOB web_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/web/*.html
     ${PROJECT_SOURCE_DIR}/web/*/*.html ${PROJECT_SOURCE_DIR}/web/*/*.css
     ${PROJECT_SOURCE_DIR}/web/*/*.js)
set(bundler ${CMAKE_CURRENT_LIST_DIR}/script/bundle.cmake)
foreach(page report diff coverage)
  set(template ${CMAKE_CURRENT_BINARY_DIR}/${page}_template.c)
  add_custom_command(
    OUTPUT ${template}
    COMMAND ${CMAKE_COMMAND} -DWEB=${PROJECT_SOURCE_DIR}/web -DPAGE=${page} -DOUTPUT=${template} -P
            ${bundler}
    DEPENDS ${web_files} ${bundler}
    VERBATIM)
  target_sources(clrlens_views PRIVATE ${template})
endforeach()

find_package(ZLIB REQUIRED)
target_link_libraries(clrlens_views PUBLIC ZLIB::ZLIB)
