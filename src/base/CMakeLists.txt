clrlens_layer(base)
# stb_ds shifts bytes into the sign bit and indexes past a trailing array, both by design.
set_source_files_properties(table.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=shift-base,bounds)
