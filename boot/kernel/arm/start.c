/* The front end on AArch64, where the device tree describes everything. */
#include "boot/kernel/arm/arm.h"
#include "probe/parse/device_tree_boot.h"
#include "probe/run/arm/psci.h"
#include "probe/run/serial.h"

#define TREE_SIZE_LIMIT    0x200000 /* Linux maps no more */
#define UART_SIZE          0x1000
#define GIC_FRAME_SIZE     0x10000
#define SERIAL_ROWS        25
#define ASSUMED_HERTZ      1000000000 /* the rate of Armv8.6, and the highest */
#define MICROSECONDS_PER_S 1000000

static uintptr_t tree_address;
static struct fdt tree;
static bool tree_is_sound;
static struct tree_boot boot = {.command_line = ""};

/* The tree is opened with the MMU off, when it can be read wherever it lies. */
void arch_start(uintptr_t given, uintptr_t protocol)
{
    (void)protocol;
    tree_address = given;
    traps_install();
    tree_is_sound = fdt_open(&any_memory, given, &tree) == NULL;
    mmu_start();
    memory_take(&memory_map, given, tree.whole.size);
    /* The appended kernel runs where it lies, and its zeroed data follows it. */
    memory_take(&memory_map, (uintptr_t)payload + PAYLOAD_SIZE,
                bytes_little_endian((struct bytes){payload, PAGE_SIZE}, ARM64_IMAGE_SIZE, 8) -
                    PAYLOAD_SIZE);
    if (tree_is_sound)
        device_tree_read_boot(&tree, &boot, &memory_map);
    if (boot.serial.kind != SERIAL_NONE &&
        paging_map(boot.serial.address, UART_SIZE, PAGE_OF_DEVICE))
        serial_offer(&boot.serial);
}

const char *arch_command_line(void)
{
    return boot.command_line;
}

uint64_t front_identify(struct facts *facts)
{
    STRING_COPY(facts->platform.firmware_vendor, "none (Linux boot protocol)");
    return 0;
}

void front_find_tables(struct firmware_tables *tables)
{
    tables->device_tree = tree_address;
}

void front_delay(unsigned microseconds)
{
    uint64_t hertz = arm_clock_hertz();
    uint64_t ticks = (hertz != 0 ? hertz : ASSUMED_HERTZ) * microseconds / MICROSECONDS_PER_S;
    for (uint64_t start = arm_clock(); arm_clock() - start <= ticks;)
        arm_relax();
}

void front_begin_measuring(struct run *run, enum confidential confidential)
{
    const struct gic_layout *gic = &run->machine->gic;
    (void)confidential;
    if (gic->version != 0)
        (void)paging_map(gic->distributor, GIC_FRAME_SIZE, PAGE_OF_DEVICE);
    if (gic->version == 2)
        (void)paging_map(gic->cpu_interface, GIC_FRAME_SIZE, PAGE_OF_DEVICE);
    for (unsigned i = 0; i < gic->region_count; i++)
        (void)paging_map(gic->regions[i].base, gic->regions[i].size, PAGE_OF_DEVICE);
}

void front_reset(enum then then)
{
    if (boot.psci != PSCI_NONE)
        (void)(boot.psci == PSCI_HVC ? psci_by_hvc : psci_by_smc)(
            then == THEN_REBOOT ? PSCI_SYSTEM_RESET : PSCI_SYSTEM_OFF, 0, 0, 0);
}

/* Linux starts with its caches off, and so must find the new tree in memory. */
const char *arch_start_linux(struct bytes report)
{
    size_t size = tree_is_sound && report.size > 0
                      ? fdt_copy_with_chosen(&tree, CHOSEN_REPORT, report, NULL)
                      : 0;
    uint8_t *copy = size > 0 && size <= TREE_SIZE_LIMIT ? front_allocate(size) : NULL;
    if (copy != NULL) {
        (void)fdt_copy_with_chosen(&tree, CHOSEN_REPORT, report, copy);
        clean_to_memory(copy, copy + size);
    }
    mmu_stop_and_jump((uintptr_t)payload + PAYLOAD_SIZE + parcel_number(PARCEL_LINUX_ENTRY),
                      copy != NULL ? (uintptr_t)copy : tree_address);
}

/* The run drives the UART itself. There is no screen, no watchdog and no way to stop another CPU.
 */

bool front_open_console(void)
{
    return false;
}

void front_write(enum style style, bool for_programs, const char *string)
{
    (void)style, (void)for_programs, (void)string;
}

void front_clear_screen(void)
{
}

unsigned front_rows(void)
{
    return SERIAL_ROWS;
}

unsigned front_read_key(void)
{
    return KEY_NONE;
}

void front_note_progress(void)
{
}

void front_stop_watchdog(void)
{
}

void arch_recover(void)
{
}
