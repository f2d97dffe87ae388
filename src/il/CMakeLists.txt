clrlens_layer(il clrlens_base)
