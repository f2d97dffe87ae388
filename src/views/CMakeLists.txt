clrlens_layer(views clrlens_profile m)

# A subfolder adds what it needs to clrlens_views in a file of its own.
file(GLOB additions CONFIGURE_DEPENDS */*.cmake)
foreach(addition IN LISTS additions)
  include(${addition})
endforeach()
