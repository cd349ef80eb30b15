/* Written by `kernlet export`: a model's sizes and its named indices. */
#ifndef @NAME@_MODEL_H
#define @NAME@_MODEL_H

#include "kernlet.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Tells this model from any other. */
#define @NAME@_ID @id@u
/* A hash of the columns below. A model with others, or with these in another order, is refused. */
#define @NAME@_COLUMNS_HASH @hash@u
@sizes@
@enums@

extern const uint32_t @name@_file[@bytes@ / 4];
/* In UTF-8. A classifier's are its classes. */
extern const char *const @name@_output_names[@NAME@_OUTPUTS];

/* Opens this model, with its self-test. */
KERNLET_CHECKED static inline kernlet_status @name@_open(kernlet_model *model, float *scratch, size_t scratch_words)
{
    return kernlet_open(model, @name@_file, sizeof @name@_file, @NAME@_COLUMNS_HASH, scratch, scratch_words);
}

#ifdef __cplusplus
}
#endif

#endif
