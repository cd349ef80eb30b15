/* Starts a C program on an emulated board, with newlib printing through semihosting. */
#include <stdint.h>
#include <stdlib.h>

extern uint32_t stack_top, data_load, data_start, data_end;
void initialise_monitor_handles(void);
int main(void);

void _fini(void) {}

void reset(void)
{
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xF << 20; /* CPACR: turn the FPU on. */
    __asm__ volatile("isb");
#endif
    /* QEMU's RAM starts as zeros, so .bss needs nothing. */
    const volatile uint32_t *from = &data_load;
    for (uint32_t *to = &data_start; to < &data_end;) *to++ = *from++;
    initialise_monitor_handles();
    exit(main());
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void); /* reset, NMI and hard fault */
} vectors = {&stack_top, {reset, abort, abort}};
