#include "probe/run/native.h"

#include "probe/cpu/x86.h"
#include "probe/measure/x86/hw.h"
#include "probe/measure/x86/registers.h"
#include "probe/run/protect.h"

const enum arch native_arch = sizeof(uintptr_t) == 8 ? ARCH_X86_64 : ARCH_I386;
const struct driver *const native_driver = &x86_driver;

static void identify(void *argument)
{
    struct cpu_id *id = argument;
    x86_driver.identify(id);
    struct reading *status = &id->registers[ID_SEV_STATUS];
    if (x86_has(id, X86_SEV) && x86_read_msr(MSR_AMD_SEV_STATUS, &status->value) == NO_FAULT)
        status->state = READING_OK;
}

/* Under SEV-ES even CPUID can fault: firmware answers it, and raises #GP where it cannot. */
enum confidential native_find_confidential(struct run *run, struct facts *facts)
{
    struct cpu_id id = {0};
    struct advertised cpu;
    bool identified = run_protected("identify", identify, &id, facts);
    advertised_decode(&id, &cpu);
    run->confidential = !identified || cpu.confidential != CONFIDENTIAL_NONE;
    return cpu.confidential;
}

uint32_t native_stated_ticks_per_ms(void)
{
    return 0;
}

uint8_t native_read_io(uint16_t address)
{
    uint8_t value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(address));
    return value;
}

void native_write_io(uint16_t address, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(address));
}
