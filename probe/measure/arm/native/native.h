/* What the native Arm files share, and the assembly that each width provides. */
#pragma once

/* What handle_trap() is told besides an exception class. */
#define TRAP_IRQ 0x100

#ifndef __ASSEMBLER__

#include "probe/measure/arm/hw.h"
#include "probe/measure/fault_table.h"

/* The ends of what the vectors save. */
struct trap_frame {
    uintptr_t result; /* x0 or r0 */
    uintptr_t others[sizeof(uintptr_t) == 8 ? 19 : 5];
    uintptr_t pc;
};

struct cpu_memory;
void handle_trap(struct trap_frame *frame, uint32_t exception, struct cpu_memory *cpu);

/* Calls run(argument), after storing in *recovery what abandon() needs to return false. */
bool attempt(void *argument, void (*run)(void *argument), uintptr_t *recovery);
_Noreturn void abandon(const uintptr_t *recovery);

/* What vectors_install() replaced. */
struct firmware_vectors {
    uintptr_t interrupt_mask, base, thread_pointer, control, hypervisor_control;
};

/* Masks interrupts too. The handler gets `cpu` back. */
void vectors_install(struct firmware_vectors *saved, struct cpu_memory *cpu);
void vectors_restore(const struct firmware_vectors *saved);
void set_irq_mask(bool masked);

/* CNTFRQ, which is the rate of arm_clock() if firmware has set it right. 0 without such a timer. */
uint32_t arm_clock_hertz(void);

/* The code that accesses one register. There is one of each kind for every enum arm_register. */
struct slot {
    uint32_t access, branch;
};
extern const struct slot read_slots[], write_slots[];

fault guarded_read(const struct slot *slot, uint64_t *value);
fault guarded_write(const struct slot *slot, const uint64_t *value);
fault user_access(const struct slot *slot, uint64_t *value, uintptr_t state);
fault guarded_load(uintptr_t address, uint32_t *value);
fault guarded_store(uintptr_t address, uint32_t value);

/* The assembly reads this by its offsets, a word each. */
struct run_block {
    uintptr_t enables, iterations;
    uintptr_t data; /* a cache line's address, or a seed */
    const char *loop;
    uintptr_t user_state; /* the SPSR with which to enter user mode; 0 to stay */
};

fault run_block(const struct run_block *block);
extern const char plain_loop[], cache_miss_loop[], mispredict_loop[], exit_loop[];
uintptr_t user_state(bool interruptible);

/* Code between these runs with the MMU off, bypassing the data cache that it was loaded to. */
extern const char uncached_start[], uncached_end[];
void clean_to_memory(const void *start, const void *end);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): an instruction must be a bare string. */
#define READ_REGISTER(instruction, value) __asm__ volatile(instruction : "=r"(value))
#define WRITE_REGISTER(instruction, value)                                                         \
    __asm__ volatile(instruction "\n isb" : : "r"(value) : "memory")

#endif
