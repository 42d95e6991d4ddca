/* What a run needs of the real CPU beyond its driver. x86/ and arm/ each define all of this. */
#pragma once

#include "probe/measure/all_cpus.h"

extern const enum arch native_arch;
extern const struct driver *const native_driver;

/* Which kind of confidential guest this is, if any. It also sets run->confidential. */
enum confidential native_find_confidential(struct run *run, struct facts *facts);

/* The rate that the CPU itself states for the driver's clock, or 0 if it states none. */
uint32_t native_stated_ticks_per_ms(void);

/* x86's I/O space. Elsewhere a read gives NOTHING_THERE, as a port without a device does. */
#define NOTHING_THERE 0xFF
uint8_t native_read_io(uint16_t address);
void native_write_io(uint16_t address, uint8_t value);

/* Starting CPUs: by PSCI on Arm, and on x86-64 by INIT and SIPI if the option `start` asks. */

/* This lies at the top of a started CPU's stack, which grows down from it. */
struct launch {
    cpu_job *job;
    void *context;
    unsigned cpu;
    bool started; /* the CPU has taken what it needs of any shared memory */
    bool held;    /* wake_cpu() may still signal the CPU, which must not stop before then */
    bool done;
};

/* START_NONE when the CPUs cannot be started, with a warning if an option asked for it. */
enum start_method wake_prepare(const struct run *run, struct facts *facts);

/* The calling CPU's hardware_id, as in struct machine_cpu. */
uint64_t wake_own_id(void);

/* Makes that CPU call launch_run() on the stack below `launch`, and then stop. */
bool wake_cpu(const struct run *run, uint64_t hardware_id, struct launch *launch);

/* Leaves that CPU as an OS expects to find it. False unless it is known to have stopped. */
bool wake_park(const struct run *run, uint64_t hardware_id, const struct launch *launch);

/* This one is in starter.c, for a started CPU to call. */
void launch_run(struct launch *launch);
