/* Prints the bits of every answer. cases.h includes many exported models, and calls these for each. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernlet.h"

#define WORDS 512
#define MUST(call) ((call) == KERNLET_OK ? (void)0 : (printf("%s failed\n", #call), exit(1)))

static kernlet_model model;
static float scratch[WORDS];

static void bits(const float *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t word;
        memcpy(&word, &numbers[i], sizeof word);
        printf("%08lx ", (unsigned long)word);
    }
}

static void show(const kernlet_answer *answer)
{
    bits(answer->values, answer->value_count);
    bits(answer->margins, answer->margin_count);
    bits(&answer->relevant_count, 1);
    printf("%ld %d\n", (long)answer->class_index, answer->unfamiliar);
}

static void row(const float *inputs, size_t count, const kernlet_selector *selector)
{
    kernlet_answer answer;
    MUST(kernlet_predict(&model, inputs, count, selector, scratch, WORDS, &answer));
    show(&answer);
}

static void bag(const float *items, size_t count, const kernlet_selector *selector)
{
    kernlet_info info;
    kernlet_bag bag;
    kernlet_answer answer;
    MUST(kernlet_describe(&model, &info));
    MUST(kernlet_bag_begin(&bag, &model, scratch, WORDS));
    for (size_t i = 0; i < count; i += info.inputs) MUST(kernlet_bag_push(&bag, items + i, info.inputs));
    MUST(kernlet_bag_finish(&bag, selector, &answer));
    show(&answer);
}

static void scan(const float *inputs, size_t count, const float *samples, size_t numbers)
{
    kernlet_scan scan;
    kernlet_overload overload;
    MUST(kernlet_scan_begin(&scan, &model, inputs, count, scratch, WORDS));
    for (size_t i = 0; i < numbers; i += 2) {
        float residual;
        MUST(kernlet_scan_push(&scan, samples[i], samples[i + 1], &residual));
        bits(&residual, 1);
    }
    MUST(kernlet_scan_finish(&scan, &overload));
    bits(&overload.value, 1);
    bits(&overload.margin, 1);
    printf("%d\n", overload.unfamiliar);
}

#include "cases.h"
