/* One prediction between marks, of the exported model `timed`. */
#include "timed_model.h"

__attribute__((noipa)) void bench_mark(void) {}

int main(void)
{
    static const float inputs[] = {INPUTS};
    static float scratch[TIMED_SCRATCH_WORDS];
    kernlet_model model;
    kernlet_answer answer;
    if (timed_open(&model, scratch, TIMED_SCRATCH_WORDS)) return 1;

    bench_mark();
    const kernlet_status status =
        kernlet_predict(&model, inputs, TIMED_INPUTS, NULL, scratch, TIMED_SCRATCH_WORDS, &answer);
    bench_mark();
    return status;
}
