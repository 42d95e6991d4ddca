/* The AArch64 CPU's own state: its level, its clock and its vectors. */
#include "probe/measure/arm/native/native.h"

#define HCR_ROUTE_IRQ BIT(4)
#define HCR_TGE       BIT(27)
#define HCR_E2H       BIT(34)

#define SPSR_MASK_IRQ BIT(7)
#define SPSR_MASK_ALL (BIT(6) | BIT(7) | BIT(8) | BIT(9))

extern const char trap_vectors[];

unsigned arm_exception_level(void)
{
    uintptr_t level;
    READ_REGISTER("mrs %0, CurrentEL", level);
    return bit_field(level, 3, 2);
}

uint64_t arm_clock(void)
{
    uint64_t count;
    READ_REGISTER("isb; mrs %0, cntvct_el0", count);
    return count;
}

uint32_t arm_clock_hertz(void)
{
    uint64_t hertz;
    READ_REGISTER("mrs %0, cntfrq_el0", hertz);
    return (uint32_t)hertz;
}

void set_irq_mask(bool masked)
{
    if (masked)
        __asm__ volatile("msr daifset, 2" : : : "memory");
    else
        __asm__ volatile("msr daifclr, 2; isb" : : : "memory");
}

void vectors_install(struct firmware_vectors *saved, struct cpu_memory *cpu)
{
    READ_REGISTER("mrs %0, daif", saved->interrupt_mask);
    __asm__ volatile("msr daifset, 0xf" : : : "memory");
    if (arm_exception_level() == 1) {
        READ_REGISTER("mrs %0, vbar_el1", saved->base);
        READ_REGISTER("mrs %0, tpidr_el1", saved->thread_pointer);
        WRITE_REGISTER("msr tpidr_el1, %0", cpu);
        WRITE_REGISTER("msr vbar_el1, %0", trap_vectors);
        return;
    }
    READ_REGISTER("mrs %0, vbar_el2", saved->base);
    READ_REGISTER("mrs %0, tpidr_el2", saved->thread_pointer);
    READ_REGISTER("mrs %0, hcr_el2", saved->hypervisor_control);
    WRITE_REGISTER("msr tpidr_el2, %0", cpu);
    WRITE_REGISTER("msr vbar_el2, %0", trap_vectors);
    /* Otherwise an IRQ is meant for EL1, and never taken here. */
    WRITE_REGISTER("msr hcr_el2, %0", saved->hypervisor_control | HCR_ROUTE_IRQ);
}

void vectors_restore(const struct firmware_vectors *saved)
{
    if (arm_exception_level() == 1) {
        WRITE_REGISTER("msr vbar_el1, %0", saved->base);
        WRITE_REGISTER("msr tpidr_el1, %0", saved->thread_pointer);
    } else {
        WRITE_REGISTER("msr hcr_el2, %0", saved->hypervisor_control);
        WRITE_REGISTER("msr vbar_el2, %0", saved->base);
        WRITE_REGISTER("msr tpidr_el2, %0", saved->thread_pointer);
    }
    WRITE_REGISTER("msr daif, %0", saved->interrupt_mask);
}

bool arm_can_enter_user_mode(void)
{
    uintptr_t hcr = 0;
    if (arm_exception_level() == 2)
        READ_REGISTER("mrs %0, hcr_el2", hcr);
    return (hcr & HCR_E2H) == 0 || (hcr & HCR_TGE) != 0;
}

uintptr_t user_state(bool interruptible)
{
    return interruptible ? SPSR_MASK_ALL & ~SPSR_MASK_IRQ : SPSR_MASK_ALL;
}

void clean_to_memory(const void *start, const void *end)
{
    uintptr_t cache_type;
    READ_REGISTER("mrs %0, ctr_el0", cache_type);
    uintptr_t line = sizeof(uint32_t) << bit_field(cache_type, 19, 16);
    for (uintptr_t at = (uintptr_t)start & ~(line - 1); at < (uintptr_t)end; at += line)
        __asm__ volatile("dc cvac, %0" : : "r"(at) : "memory");
    __asm__ volatile("dsb sy" : : : "memory");
}
