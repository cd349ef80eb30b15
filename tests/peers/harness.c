/* Runs C between marks, under QEMU, and checks its answers. model.h gives the model's numbers, an
 * input and the outputs for it. It also has generated_predict, which is a network or is run beside
 * CMSIS-DSP, or generated_push for an item of a bag. */
#include <math.h>
#include <stdint.h>

#include "model.h"

extern uint32_t stack_top, data_load, data_start, data_end;

__attribute__((noipa)) void bench_mark(void) {}

static void leave(int good)
{
    /* Semihosting's SYS_EXIT, with the reason "application exit" or "run-time error". */
    register uint32_t call __asm__("r0") = 0x18, reason __asm__("r1") = good ? 0x20026 : 0x20023;
    __asm__ volatile("bkpt 0xab" : : "r"(call), "r"(reason));
}

#ifdef CLUSTERS
__attribute__((noipa)) static int compare(void)
{
    struct bag bag = {.level = -1e30f};
    generated_push(&bag, input);

    bench_mark();
    const float responsibility = generated_push(&bag, input);
    bench_mark();

    return fabsf(responsibility * expf(bag.level) - expected) < 1e-3f * expected;
}
#elif defined NETWORK_OUTPUTS
__attribute__((noipa)) static int compare(void)
{
    float y[NETWORK_OUTPUTS];

    bench_mark();
    generated_predict(input, y);
    bench_mark();

    int good = 1;
    for (int j = 0; j < NETWORK_OUTPUTS; j++) good &= fabsf(y[j] - expected[j]) < 1e-3f;
    return good;
}
#else
#include "dsp/svm_functions.h"

__attribute__((noipa)) static int compare(void)
{
    /* CMSIS-DSP is given its inputs already scaled, and computes only the sign of one output. */
    static const int32_t signs[2] = {-1, 1};
    const arm_svm_rbf_instance_f32 machine = {CENTRES, INPUTS, 0.0f, first_weights, &centres[0][0], signs, 1.0f};
    float z[INPUTS], y[OUTPUTS];
    int32_t sign;
    for (int i = 0; i < INPUTS; i++) z[i] = (input[i] - mean[i]) * scale[i];

    bench_mark();
    generated_predict(input, y);
    bench_mark();
    arm_svm_rbf_predict_f32(&machine, z, &sign);
    bench_mark();

    int good = (sign > 0) == (expected[0] > intercept[0]);
    for (int j = 0; j < OUTPUTS; j++) good &= fabsf(y[j] - expected[j]) < 0.02f * spread[j];
    return good;
}
#endif

void reset(void)
{
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xF << 20; /* CPACR: turn the FPU on. */
    __asm__ volatile("isb");
#endif
    const volatile uint32_t *from = &data_load;
    for (uint32_t *to = &data_start; to < &data_end;) *to++ = *from++;
    leave(compare());
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void);
} vectors = {&stack_top, reset};
