find_package(ZLIB REQUIRED)
clrlens_layer(formats clrlens_base ZLIB::ZLIB)
