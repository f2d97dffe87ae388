pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
clrlens_layer(profile clrlens_os $<TARGET_NAME_IF_EXISTS:clrlens_symbols> PkgConfig::ZSTD)
