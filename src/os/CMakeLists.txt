clrlens_layer(os clrlens_base Threads::Threads ${CMAKE_DL_LIBS})
