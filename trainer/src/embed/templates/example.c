/* Written by `kernlet export`: runs the model on inputs like those that it was trained on.
 *
 *     cc @name@_example.c @name@_model.c libkernlet.a -o example
 */
#include <stdio.h>
#include <stdlib.h>

#include "@name@_model.h"

static kernlet_model model;
static float scratch[@NAME@_SCRATCH_WORDS];

static void check(kernlet_status status)
{
    if (status != KERNLET_OK) {
        printf("kernlet: %s\n", kernlet_status_text(status));
        exit(EXIT_FAILURE);
    }
}

@body@

int main(void)
{
    static float inputs[@NAME@_INPUTS];
@inputs@

    check(@name@_open(&model, scratch, @NAME@_SCRATCH_WORDS));
    run(inputs);
    return EXIT_SUCCESS;
}
