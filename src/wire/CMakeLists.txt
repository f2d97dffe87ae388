clrlens_layer(wire clrlens_os)
