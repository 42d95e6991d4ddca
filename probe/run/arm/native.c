/* Arm has no I/O space, and the probe knows of no confidential guests there. */
#include "probe/run/native.h"

#include "probe/measure/arm/native/native.h"

#define MS_PER_S 1000

const enum arch native_arch = sizeof(uintptr_t) == 8 ? ARCH_AARCH64 : ARCH_ARM;
const struct driver *const native_driver = &arm_driver;

enum confidential native_find_confidential(struct run *run, struct facts *facts)
{
    (void)run, (void)facts;
    return CONFIDENTIAL_NONE;
}

uint32_t native_stated_ticks_per_ms(void)
{
    return arm_clock_hertz() / MS_PER_S;
}

uint8_t native_read_io(uint16_t address)
{
    (void)address;
    return NOTHING_THERE;
}

void native_write_io(uint16_t address, uint8_t value)
{
    (void)address, (void)value;
}
