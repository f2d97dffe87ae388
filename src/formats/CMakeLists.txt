clrlens_layer(formats clrlens_base ZLIB::ZLIB json_library)
