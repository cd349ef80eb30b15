/* What the C interface refuses, its updates, and that its header matches the library.
 *
 * It has four exported models: `old` and `fresh` with the same columns, `bags`, and `scans`. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "bags_model.h"
#include "fresh_model.h"
#include "old_model.h"
#include "scans_model.h"

#define WORDS 64
#define COUNT(array) (sizeof array / sizeof *array)
#define CHECK(holds) ((holds) ? (void)0 : (void)(failures++, printf("line %d: %s\n", __LINE__, #holds)))
#define OK(call) CHECK((call) == KERNLET_OK)
#define FAILS(error, call) CHECK((call) == KERNLET_ERROR_##error)

static int failures;
static kernlet_model model, closed;
static kernlet_answer answer;
static float scratch[WORDS], zeros[WORDS];

static void layout(void)
{
#define INFO(field) offsetof(kernlet_info, field)
#define ANSWER(field) offsetof(kernlet_answer, field)
#define OVERLOAD(field) offsetof(kernlet_overload, field)
#define FLASH(field) offsetof(kernlet_flash, field)
    static const size_t own[] = {
        sizeof(kernlet_model), sizeof(kernlet_bag), sizeof(kernlet_scan), sizeof(kernlet_upload), KERNLET_BLOCK_BYTES,
        sizeof(kernlet_info), INFO(file), INFO(positions), INFO(file_bytes), INFO(inputs), INFO(outputs), INFO(tasks),
        INFO(scratch_words), INFO(id), INFO(columns_hash), INFO(classifies), INFO(takes_bags), INFO(takes_scans),
        sizeof(kernlet_selector), offsetof(kernlet_selector, task), offsetof(kernlet_selector, position),
        sizeof(kernlet_answer), ANSWER(values), ANSWER(value_count), ANSWER(margins), ANSWER(margin_count),
        ANSWER(class_index), ANSWER(relevant_count), ANSWER(unfamiliar),
        sizeof(kernlet_overload), OVERLOAD(value), OVERLOAD(margin), OVERLOAD(unfamiliar),
        sizeof(kernlet_flash), FLASH(slots), FLASH(slot_bytes), FLASH(sector_bytes), FLASH(erase), FLASH(write),
        FLASH(context), SIZE_MAX};
    for (size_t i = 0; i < COUNT(own); i++) CHECK(kernlet_layout(i) == own[i]);

    /* Each text starts with its status's name, which the test compares with the header. */
    for (kernlet_status status = 0; status <= KERNLET_ERROR_UNKNOWN; status++) puts(kernlet_status_text(status));
    CHECK(kernlet_status_text(-1) == kernlet_status_text(KERNLET_ERROR_UNKNOWN));
}

static void opening(void)
{
    static uint32_t copy[COUNT(old_file) + 2];
    const size_t bytes = sizeof old_file;
    kernlet_info info;
    FAILS(ARGUMENT, kernlet_open(NULL, old_file, bytes, OLD_COLUMNS_HASH, scratch, WORDS));
    FAILS(ARGUMENT, kernlet_open(&model, NULL, bytes, OLD_COLUMNS_HASH, scratch, WORDS));
    FAILS(ARGUMENT, kernlet_open(&model, old_file, SIZE_MAX, OLD_COLUMNS_HASH, scratch, WORDS));
    FAILS(ARGUMENT, old_open(&model, NULL, WORDS));
    FAILS(SCRATCH, old_open(&model, scratch, OLD_SCRATCH_WORDS - 1));
    FAILS(COLUMNS, kernlet_open(&model, old_file, bytes, BAGS_COLUMNS_HASH, scratch, WORDS));
    FAILS(DAMAGED, kernlet_open(&model, old_file, bytes - 1, OLD_COLUMNS_HASH, scratch, WORDS));
    FAILS(NOT_A_MODEL, kernlet_open(&model, zeros, 0, OLD_COLUMNS_HASH, scratch, WORDS));
    memcpy((char *)copy + 1, old_file, bytes);
    FAILS(MISALIGNED, kernlet_open(&model, (char *)copy + 1, bytes, OLD_COLUMNS_HASH, scratch, WORDS));

    memcpy(copy + 1, old_file, bytes);
    OK(kernlet_open(&model, copy + 1, bytes + 4, KERNLET_ANY_COLUMNS, scratch, OLD_SCRATCH_WORDS));
    FAILS(ARGUMENT, kernlet_describe(&model, NULL));
    FAILS(ARGUMENT, kernlet_describe(NULL, &info));
    OK(kernlet_describe(&model, &info));
    CHECK(info.id == OLD_ID && info.columns_hash == OLD_COLUMNS_HASH && info.file == copy + 1);
    CHECK(info.file_bytes == bytes && info.inputs == OLD_INPUTS && info.outputs == OLD_OUTPUTS && !info.tasks);
    CHECK(info.scratch_words == OLD_SCRATCH_WORDS && !info.positions && !info.takes_bags && !info.takes_scans);
    copy[2]++;
    FAILS(UNSUPPORTED, kernlet_open(&model, copy + 1, bytes, OLD_COLUMNS_HASH, scratch, WORDS));
    FAILS(NOT_OPEN, kernlet_describe(&model, &info));
}

static void rows(void)
{
    const float not_finite[OLD_INPUTS] = {NAN};
    const kernlet_selector selector = {0, 0.0f};
    OK(old_open(&model, scratch, WORDS));
    OK(kernlet_predict(&model, zeros, OLD_INPUTS, NULL, scratch, WORDS, &answer));
    FAILS(ARGUMENT, kernlet_predict(&model, answer.values, OLD_INPUTS, NULL, scratch, WORDS, &answer));
    CHECK(!answer.values && !answer.value_count && answer.unfamiliar);
    FAILS(ARGUMENT, kernlet_predict(NULL, zeros, OLD_INPUTS, NULL, scratch, WORDS, &answer));
    FAILS(ARGUMENT, kernlet_predict(&model, NULL, OLD_INPUTS, NULL, scratch, WORDS, &answer));
    FAILS(ARGUMENT, kernlet_predict(&model, zeros, OLD_INPUTS, NULL, NULL, WORDS, &answer));
    FAILS(ARGUMENT, kernlet_predict(&model, zeros, OLD_INPUTS, NULL, scratch, WORDS, NULL));
    FAILS(ARGUMENT, kernlet_predict(&model, (float *)((char *)zeros + 2), OLD_INPUTS, NULL, scratch, WORDS, &answer));
    FAILS(NOT_OPEN, kernlet_predict(&closed, zeros, OLD_INPUTS, NULL, scratch, WORDS, &answer));
    FAILS(INPUT_COUNT, kernlet_predict(&model, zeros, OLD_INPUTS - 1, NULL, scratch, WORDS, &answer));
    FAILS(INPUT, kernlet_predict(&model, not_finite, OLD_INPUTS, NULL, scratch, WORDS, &answer));
    FAILS(KIND, kernlet_predict(&model, zeros, OLD_INPUTS, &selector, scratch, WORDS, &answer));
    for (size_t words = 0; words < 8; words++) {
        scratch[words] = 7.0f;
        FAILS(SCRATCH, kernlet_predict(&model, zeros, OLD_INPUTS, NULL, scratch, words, &answer));
        CHECK(scratch[words] == 7.0f);
    }
}

static void bags(void)
{
    kernlet_bag bag = {{0}};
    FAILS(NOT_BEGUN, kernlet_bag_push(&bag, zeros, BAGS_INPUTS));
    FAILS(KIND, kernlet_bag_begin(&bag, &model, scratch, WORDS));
    OK(bags_open(&model, scratch, WORDS));
    FAILS(KIND, kernlet_predict(&model, zeros, BAGS_INPUTS, NULL, scratch, WORDS, &answer));
    FAILS(ARGUMENT, kernlet_bag_begin(NULL, &model, scratch, WORDS));
    FAILS(ARGUMENT, kernlet_bag_begin(&bag, NULL, scratch, WORDS));
    FAILS(ARGUMENT, kernlet_bag_begin(&bag, &model, NULL, WORDS));
    FAILS(SCRATCH, kernlet_bag_begin(&bag, &model, scratch, BAGS_SCRATCH_WORDS - 1));
    OK(kernlet_bag_begin(&bag, &model, scratch, WORDS));
    FAILS(ARGUMENT, kernlet_bag_push(NULL, zeros, BAGS_INPUTS));
    FAILS(ARGUMENT, kernlet_bag_push(&bag, NULL, BAGS_INPUTS));
    FAILS(INPUT_COUNT, kernlet_bag_push(&bag, zeros, BAGS_INPUTS + 1));
    FAILS(ITEM_COUNT, kernlet_bag_finish(&bag, NULL, &answer));
    OK(kernlet_bag_push(&bag, zeros, BAGS_INPUTS));
    FAILS(ARGUMENT, kernlet_bag_finish(NULL, NULL, &answer));
    FAILS(ARGUMENT, kernlet_bag_finish(&bag, NULL, NULL));
    OK(kernlet_bag_finish(&bag, NULL, &answer));
    OK(old_open(&model, scratch, WORDS));
    FAILS(NOT_BEGUN, kernlet_bag_finish(&bag, NULL, &answer));
}

static void scans(void)
{
    kernlet_scan scan = {{0}};
    kernlet_overload overload;
    float residual;
    FAILS(NOT_BEGUN, kernlet_scan_push(&scan, 0.0f, 0.0f, NULL));
    FAILS(KIND, kernlet_scan_begin(&scan, &model, zeros, OLD_INPUTS, scratch, WORDS));
    OK(scans_open(&model, scratch, WORDS));
    FAILS(ARGUMENT, kernlet_scan_begin(NULL, &model, zeros, SCANS_INPUTS, scratch, WORDS));
    FAILS(ARGUMENT, kernlet_scan_begin(&scan, &model, NULL, SCANS_INPUTS, scratch, WORDS));
    FAILS(SCRATCH, kernlet_scan_begin(&scan, &model, zeros, SCANS_INPUTS, scratch, SCANS_SCRATCH_WORDS - 1));
    OK(kernlet_scan_begin(&scan, &model, zeros, SCANS_INPUTS, scratch, WORDS));
    FAILS(ARGUMENT, kernlet_scan_push(NULL, 0.0f, 0.0f, &residual));
    FAILS(INPUT, kernlet_scan_push(&scan, 0.0f, INFINITY, &residual));
    FAILS(SCAN_GAP, kernlet_scan_finish(&scan, &overload));
    CHECK(isnan(residual) && isnan(overload.value));
    for (int i = 0; i < SCANS_OUTPUTS; i++) OK(kernlet_scan_push(&scan, (float)i, 1.0f, NULL));
    FAILS(ARGUMENT, kernlet_scan_finish(&scan, NULL));
    OK(kernlet_scan_finish(&scan, &overload));
    FAILS(POSITION, kernlet_scan_push(&scan, -1.0f, 0.0f, NULL));
    FAILS(POSITION, kernlet_scan_finish(&scan, &overload));
    OK(kernlet_predict(&model, zeros, SCANS_INPUTS, NULL, scratch, WORDS, &answer));
    FAILS(NOT_BEGUN, kernlet_scan_finish(&scan, &overload));
}

/* A strict flash. The context counts the steps until power is lost, and that step is left half done. */
#define SLOT 1024
#define SECTOR 128
static uint32_t cells[2][SLOT / 4];

static int erase(void *steps, uintptr_t sector)
{
    const bool is_cut = (*(int *)steps)-- == 0;
    CHECK(sector - (uintptr_t)cells < sizeof cells && (sector - (uintptr_t)cells) % SECTOR == 0);
    memset((void *)sector, 0xff, is_cut ? SECTOR / 2 : SECTOR);
    return is_cut;
}

static int program(void *steps, uintptr_t address, const void *block)
{
    const bool is_cut = (*(int *)steps)-- == 0;
    CHECK(address - (uintptr_t)cells < sizeof cells && (uintptr_t)block % 8 == 0);
    for (int i = 0; i < KERNLET_BLOCK_BYTES; i++) CHECK(((uint8_t *)address)[i] == 0xff);
    memcpy((void *)address, block, is_cut ? KERNLET_BLOCK_BYTES / 2 : KERNLET_BLOCK_BYTES);
    return is_cut;
}

static int steps = -1;
static const kernlet_flash flash = {{cells[0], cells[1]}, SLOT, SECTOR, erase, program, &steps};

static kernlet_status install(const void *file, size_t bytes)
{
    kernlet_upload upload;
    kernlet_status status = kernlet_upload_begin(&upload, &flash, &model, bytes);
    for (size_t at = 0; !status && at < bytes; at += 50)
        status = kernlet_upload_write(&upload, (const char *)file + at, bytes - at < 50 ? bytes - at : 50);
    return status ? status : kernlet_upload_finish(&upload, OLD_COLUMNS_HASH, scratch, WORDS);
}

static uint32_t restart(void)
{
    kernlet_info info;
    if (kernlet_open_newest(&model, &flash, OLD_COLUMNS_HASH, scratch, WORDS)) return 0;
    return kernlet_describe(&model, &info) ? 0 : info.id;
}

static void updates(void)
{
    kernlet_upload upload = {{0}};
    kernlet_flash odd = flash;
    FAILS(NO_MODEL, kernlet_open_newest(&model, &flash, OLD_COLUMNS_HASH, scratch, WORDS));
    FAILS(ARGUMENT, kernlet_open_newest(&model, NULL, OLD_COLUMNS_HASH, scratch, WORDS));
    FAILS(NOT_BEGUN, kernlet_upload_write(&upload, old_file, 4));
    FAILS(ARGUMENT, kernlet_upload_begin(NULL, &flash, &model, 4));
    FAILS(ARGUMENT, kernlet_upload_begin(&upload, NULL, &model, 4));
    FAILS(ARGUMENT, kernlet_upload_begin(&upload, &flash, NULL, 4));
    FAILS(TOO_LARGE, kernlet_upload_begin(&upload, &flash, &model, SLOT));
    odd.sector_bytes = 0;
    FAILS(GEOMETRY, kernlet_upload_begin(&upload, &odd, &model, 4));
    odd.sector_bytes = SECTOR, odd.slots[1] = &cells[0][SECTOR / 4];
    FAILS(GEOMETRY, kernlet_upload_begin(&upload, &odd, &model, 4));
    odd = flash, odd.erase = NULL;
    FAILS(ARGUMENT, kernlet_upload_begin(&upload, &odd, &model, 4));
    OK(kernlet_upload_begin(&upload, &flash, &model, 4));
    FAILS(ARGUMENT, kernlet_upload_write(&upload, NULL, 4));
    FAILS(UPLOAD_LENGTH, kernlet_upload_write(&upload, old_file, 5));
    FAILS(UPLOAD_LENGTH, kernlet_upload_finish(&upload, OLD_COLUMNS_HASH, scratch, WORDS));
    FAILS(ARGUMENT, kernlet_upload_finish(NULL, OLD_COLUMNS_HASH, scratch, WORDS));

    OK(install(old_file, sizeof old_file));
    CHECK(restart() == OLD_ID);
    FAILS(COLUMNS, install(bags_file, sizeof bags_file));
    FAILS(DAMAGED, install(fresh_file, sizeof fresh_file - 4));
    int cuts = 0;
    for (steps = 0; install(fresh_file, sizeof fresh_file) == KERNLET_ERROR_FLASH; steps = ++cuts)
        CHECK(restart() == OLD_ID);
    steps = -1;
    CHECK(cuts > 10);
    /* The running model outlasts two uploads, and the later one wins. */
    OK(install(fresh_file, sizeof fresh_file));
    OK(kernlet_predict(&model, zeros, OLD_INPUTS, NULL, scratch, WORDS, &answer));
    CHECK(!memcmp(&cells[0][KERNLET_BLOCK_BYTES / 4], old_file, sizeof old_file) && restart() == FRESH_ID);
    OK(install(old_file, sizeof old_file));
    CHECK(!memcmp(&cells[1][KERNLET_BLOCK_BYTES / 4], fresh_file, sizeof fresh_file) && restart() == OLD_ID);
}

int main(void)
{
    layout();
    opening();
    rows();
    bags();
    scans();
    updates();
    return failures > 0;
}
