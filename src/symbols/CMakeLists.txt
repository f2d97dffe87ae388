pkg_check_modules(SYMBOL_LIBRARIES REQUIRED IMPORTED_TARGET libelf libdw jansson nettle zlib)
clrlens_layer(symbols clrlens_os $<TARGET_NAME_IF_EXISTS:clrlens_formats> PkgConfig::SYMBOL_LIBRARIES)
