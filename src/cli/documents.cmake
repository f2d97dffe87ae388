# The program prints its own manual page and completions, so a cross build has none.
if(NOT CMAKE_CROSSCOMPILING)
  set(share ${PROJECT_BINARY_DIR}/share)
  file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions
       ${share}/zsh/site-functions ${share}/fish/vendor_completions.d)
  add_custom_command(
    TARGET clrlens POST_BUILD
    COMMAND clrlens manual > ${share}/man/man1/clrlens.1
    COMMAND clrlens completions bash > ${share}/bash-completion/completions/clrlens
    COMMAND clrlens completions zsh > ${share}/zsh/site-functions/_clrlens
    COMMAND clrlens completions fish > ${share}/fish/vendor_completions.d/clrlens.fish)
  install(DIRECTORY ${share}/ DESTINATION share)
endif()
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md
        DESTINATION share/doc/clrlens)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/clrlens)
