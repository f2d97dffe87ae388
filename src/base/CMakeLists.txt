clrlens_layer(base)
