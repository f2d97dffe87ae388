clrlens_layer(os clrlens_base system_library)
