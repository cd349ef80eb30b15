/* Written by `kernlet export`: a model file, as little-endian words so that it is aligned. */
#include "@name@_model.h"

const char *const @name@_output_names[@NAME@_OUTPUTS] = {
@names@
};

const uint32_t @name@_file[@bytes@ / 4] = {
@words@
};
