/* hw.h on a real CPU: all that is the same in AArch64 and AArch32. */
#include "probe/measure/arm/native/native.h"

#define OUT_OF_REACH (1 + CLASS_DATA_ABORT)
#define RELAX_SPINS  64

struct cpu_memory {
    _Alignas(256) uint8_t cache_line[256];
    interrupt_handler *volatile on_irq;
    void *volatile irq_context;
    uintptr_t recovery;
    struct crash *crash;
};

_Static_assert(sizeof(struct cpu_memory) <= ARM_HW_MEMORY, "ARM_HW_MEMORY is too small");

bool arm_is_64_bit(void)
{
    return sizeof(uintptr_t) == sizeof(uint64_t);
}

void handle_trap(struct trap_frame *frame, uint32_t exception, struct cpu_memory *cpu)
{
    if (exception == TRAP_IRQ && cpu->on_irq != NULL) {
        cpu->on_irq(cpu->irq_context);
        return;
    }
    uintptr_t resume = fault_table_resume(frame->pc);
    if (resume != 0) {
        frame->result = 1 + exception;
        frame->pc = resume;
        return;
    }
    crash_note(cpu->crash, exception, frame->pc);
    abandon(&cpu->recovery);
}

bool arm_protect(void *memory, const struct protected_step *step, struct crash *crash)
{
    struct cpu_memory *cpu = memory;
    struct firmware_vectors firmware;
    bool has_vectors = arm_exception_level() <= 2;
    cpu->crash = crash;
    if (has_vectors)
        vectors_install(&firmware, cpu);
    (void)attempt(step->argument, step->run, &cpu->recovery);
    if (step->clean_up != NULL)
        (void)attempt(step->argument, step->clean_up, &cpu->recovery);
    if (has_vectors)
        vectors_restore(&firmware);
    cpu->crash = NULL;
    return !crash->happened;
}

/*
 * On CPUs with a timer erratum, a hypervisor traps each read of the clock. So this spins for about
 * 4,000 instructions, and a wait therefore reads the clock less often.
 */
void arm_relax(void)
{
    __asm__ volatile("yield" : : : "memory");
    for (unsigned i = 0; i < RELAX_SPINS; i++)
        __asm__ volatile(".rept 62; nop; .endr");
}

fault arm_read(enum arm_register name, uint64_t *value)
{
    *value = 0;
    return guarded_read(&read_slots[name], value);
}

fault arm_write(enum arm_register name, uint64_t value)
{
    return guarded_write(&write_slots[name], &value);
}

fault arm_access_as_user(enum arm_register name, bool write, uint64_t *value)
{
    const struct slot *slot = write ? &write_slots[name] : &read_slots[name];
    if (!write)
        *value = 0;
    clean_to_memory(slot, slot + 1);
    clean_to_memory(uncached_start, uncached_end);
    return user_access(slot, value, user_state(false));
}

fault arm_read_mmio(uint64_t address, uint32_t *value)
{
    *value = 0;
    return address != (uintptr_t)address ? OUT_OF_REACH : guarded_load((uintptr_t)address, value);
}

fault arm_write_mmio(uint64_t address, uint32_t value)
{
    return address != (uintptr_t)address ? OUT_OF_REACH : guarded_store((uintptr_t)address, value);
}

void arm_on_irq(void *memory, interrupt_handler *handler, void *context)
{
    struct cpu_memory *cpu = memory;
    set_irq_mask(true);
    cpu->on_irq = handler;
    cpu->irq_context = context;
    set_irq_mask(handler == NULL);
}

fault arm_run(void *memory, uint32_t enables, const struct work *work)
{
    static const char *const loops[] = {
        [WORKLOAD_PLAIN] = plain_loop,
        [WORKLOAD_CACHE_MISS] = cache_miss_loop,
        [WORKLOAD_MISPREDICT] = mispredict_loop,
        [WORKLOAD_EXIT] = exit_loop,
    };
    struct cpu_memory *cpu = memory;
    struct run_block block = {enables, work->iterations, (uintptr_t)cpu->cache_line,
                              loops[work->workload], 0};
    /* A new seed each time: a predictor learns a few hundred branches by heart. */
    if (work->workload == WORKLOAD_MISPREDICT)
        block.data = (uintptr_t)arm_clock();
    if (work->user) {
        block.user_state = user_state(work->interruptible);
        clean_to_memory(uncached_start, uncached_end);
    }
    return run_block(&block);
}
