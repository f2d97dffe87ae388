pkg_check_modules(SYMBOL_LIBRARIES REQUIRED IMPORTED_TARGET libelf libdw jansson nettle zlib)
clrlens_layer(symbols clrlens_os clrlens_formats clrlens_il PkgConfig::SYMBOL_LIBRARIES)
