/* The AArch32 CPU's own state: its mode, its clock and its vectors. */
#include "probe/measure/arm/native/native.h"

#define MODE_MASK       0x1fU
#define MODE_USER       0x10U
#define MODE_SUPERVISOR 0x13U
#define MODE_HYP        0x1aU
#define PSR_THUMB       (1U << 5)
#define PSR_MASK_FIQ    (1U << 6)
#define PSR_MASK_IRQ    (1U << 7)
#define PSR_MASK_ABORT  (1U << 8)

#define SCTLR_HIGH_VECTORS  (1U << 13)
#define SCTLR_THUMB_VECTORS (1U << 30)
#define HCR_ROUTE_IRQ       (1U << 4)

extern const char trap_vectors[], hyp_vectors[];

unsigned arm_exception_level(void)
{
    uintptr_t status;
    READ_REGISTER("mrs %0, cpsr", status);
    if ((status & MODE_MASK) == MODE_SUPERVISOR)
        return 1;
    return (status & MODE_MASK) == MODE_HYP ? 2 : 3;
}

static bool has_generic_timer(void)
{
    uintptr_t features;
    READ_REGISTER("mrc p15, 0, %0, c0, c1, 1", features); /* ID_PFR1 */
    return bit_field(features, 19, 16) != 0;
}

/* The Cortex-A8 and A9 have no generic timer. There the clock is a count of its own readings. */
uint64_t arm_clock(void)
{
    static uint64_t readings;
    if (!has_generic_timer())
        return ++readings;
    uint64_t count;
    READ_REGISTER("isb; mrrc p15, 1, %Q0, %R0, c14", count); /* CNTVCT */
    return count;
}

uint32_t arm_clock_hertz(void)
{
    uint32_t hertz = 0;
    if (has_generic_timer())
        READ_REGISTER("mrc p15, 0, %0, c14, c0, 0", hertz); /* CNTFRQ */
    return hertz;
}

void set_irq_mask(bool masked)
{
    if (masked)
        __asm__ volatile("cpsid i" : : : "memory");
    else
        __asm__ volatile("cpsie i; isb" : : : "memory");
}

/* The image is Thumb code throughout, vectors included. */
void vectors_install(struct firmware_vectors *saved, struct cpu_memory *cpu)
{
    READ_REGISTER("mrs %0, cpsr", saved->interrupt_mask);
    __asm__ volatile("cpsid if" : : : "memory");
    if (arm_exception_level() == 1) {
        READ_REGISTER("mrc p15, 0, %0, c12, c0, 0", saved->base);           /* VBAR */
        READ_REGISTER("mrc p15, 0, %0, c13, c0, 4", saved->thread_pointer); /* TPIDRPRW */
        READ_REGISTER("mrc p15, 0, %0, c1, c0, 0", saved->control);         /* SCTLR */
        WRITE_REGISTER("mcr p15, 0, %0, c12, c0, 0", INSTRUCTION_ADDRESS((uintptr_t)trap_vectors));
        WRITE_REGISTER("mcr p15, 0, %0, c13, c0, 4", cpu);
        WRITE_REGISTER("mcr p15, 0, %0, c1, c0, 0",
                       (saved->control & ~SCTLR_HIGH_VECTORS) | SCTLR_THUMB_VECTORS);
        return;
    }
    READ_REGISTER("mrc p15, 4, %0, c12, c0, 0", saved->base);              /* HVBAR */
    READ_REGISTER("mrc p15, 4, %0, c13, c0, 2", saved->thread_pointer);    /* HTPIDR */
    READ_REGISTER("mrc p15, 4, %0, c1, c0, 0", saved->control);            /* HSCTLR */
    READ_REGISTER("mrc p15, 4, %0, c1, c1, 0", saved->hypervisor_control); /* HCR */
    WRITE_REGISTER("mcr p15, 4, %0, c12, c0, 0", INSTRUCTION_ADDRESS((uintptr_t)hyp_vectors));
    WRITE_REGISTER("mcr p15, 4, %0, c13, c0, 2", cpu);
    WRITE_REGISTER("mcr p15, 4, %0, c1, c0, 0", saved->control | SCTLR_THUMB_VECTORS);
    WRITE_REGISTER("mcr p15, 4, %0, c1, c1, 0", saved->hypervisor_control | HCR_ROUTE_IRQ);
}

void vectors_restore(const struct firmware_vectors *saved)
{
    if (arm_exception_level() == 1) {
        WRITE_REGISTER("mcr p15, 0, %0, c12, c0, 0", saved->base);
        WRITE_REGISTER("mcr p15, 0, %0, c13, c0, 4", saved->thread_pointer);
        WRITE_REGISTER("mcr p15, 0, %0, c1, c0, 0", saved->control);
    } else {
        WRITE_REGISTER("mcr p15, 4, %0, c12, c0, 0", saved->base);
        WRITE_REGISTER("mcr p15, 4, %0, c13, c0, 2", saved->thread_pointer);
        WRITE_REGISTER("mcr p15, 4, %0, c1, c0, 0", saved->control);
        WRITE_REGISTER("mcr p15, 4, %0, c1, c1, 0", saved->hypervisor_control);
    }
    WRITE_REGISTER("msr cpsr_xc, %0", saved->interrupt_mask);
}

bool arm_can_enter_user_mode(void)
{
    return arm_exception_level() == 1;
}

uintptr_t user_state(bool interruptible)
{
    return MODE_USER | PSR_THUMB | PSR_MASK_FIQ | PSR_MASK_ABORT |
           (interruptible ? 0 : PSR_MASK_IRQ);
}

void clean_to_memory(const void *start, const void *end)
{
    uintptr_t cache_type;
    READ_REGISTER("mrc p15, 0, %0, c0, c0, 1", cache_type); /* CTR */
    uintptr_t line = sizeof(uint32_t) << bit_field(cache_type, 19, 16);
    for (uintptr_t at = (uintptr_t)start & ~(line - 1); at < (uintptr_t)end; at += line)
        __asm__ volatile("mcr p15, 0, %0, c7, c10, 1" : : "r"(at) : "memory"); /* DCCMVAC */
    __asm__ volatile("dsb sy" : : : "memory");
}
