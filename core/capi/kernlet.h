/* kernlet's C interface: runs a model with the same bits as `kernlet predict`. C99 or C++.
 *
 * The library allocates nothing and has no state of its own, so every function is reentrant. An open
 * model is only read, and threads and interrupts may share it. Each needs a scratch of its own.
 *
 * A pointer may be null only where that is said. Lengths of `float` arrays count elements. */
#ifndef KERNLET_H
#define KERNLET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define KERNLET_CHECKED __attribute__((warn_unused_result))
#else
#define KERNLET_CHECKED
#endif

/* One of the values below. It is no enum, since an enum's size depends on the compiler's options. */
typedef int32_t kernlet_status;

enum {
    KERNLET_OK = 0,
    KERNLET_ERROR_ARGUMENT = 1, /* a pointer is null or misaligned, or two buffers overlap */
    KERNLET_ERROR_NOT_OPEN = 2, /* the model was not opened */
    KERNLET_ERROR_NOT_BEGUN = 3, /* the bag, scan or upload was not begun, or has ended */
    KERNLET_ERROR_SCRATCH = 4, /* the scratch is too short */

    KERNLET_ERROR_NOT_A_MODEL = 5,
    KERNLET_ERROR_UNSUPPORTED = 6, /* its format version, or one of its stages, is not in this library */
    KERNLET_ERROR_DAMAGED = 7,
    KERNLET_ERROR_MISALIGNED = 8, /* it does not start at a multiple of 4 */
    KERNLET_ERROR_COLUMNS = 9, /* they are not those that the program was built for */
    KERNLET_ERROR_SELF_TEST = 10,

    KERNLET_ERROR_KIND = 11, /* the model is not one of rows, bags, curves or scans, as the call needs */
    KERNLET_ERROR_INPUT_COUNT = 12,
    KERNLET_ERROR_INPUT = 13, /* an input or a sample is not finite, or is none of its categories */
    KERNLET_ERROR_OVERFLOW = 14, /* the inputs are so far out that the arithmetic overflows */
    KERNLET_ERROR_TASK = 15,
    KERNLET_ERROR_POSITION = 16, /* it is outside the trained ones */
    KERNLET_ERROR_ITEM_COUNT = 17, /* the bag is empty, or full */
    KERNLET_ERROR_SCAN_GAP = 18, /* the scan misses part of the profile */

    KERNLET_ERROR_NO_MODEL = 19, /* both slots are empty */
    KERNLET_ERROR_GEOMETRY = 20, /* see kernlet_flash */
    KERNLET_ERROR_TOO_LARGE = 21, /* the model does not fit a slot */
    KERNLET_ERROR_UPLOAD_LENGTH = 22, /* more or fewer bytes came than were announced */
    KERNLET_ERROR_FLASH = 23, /* a callback failed, or the commit did not read back */

    KERNLET_ERROR_UNKNOWN = 24
};

/* A short description of any status, which is never null. */
const char *kernlet_status_text(kernlet_status status);

/* ---- Opening ---- */

/* A view of a model's bytes, which must outlive it. It may be copied, and needs no closing. */
typedef struct {
    void *opaque[64];
} kernlet_model;

/* In place of a columns' hash, for a program that looks at no input or output by its place. */
#define KERNLET_ANY_COLUMNS 0u

/* Opens the model at `file`, in RAM or in mapped flash, at any multiple of 4. `bytes` may run on past
 * its end. It checks the CRC, the columns' hash, the scratch's length and the test vectors.
 * After a failure, `model` is not open. */
KERNLET_CHECKED kernlet_status kernlet_open(kernlet_model *model, const void *file, size_t bytes,
                                            uint32_t columns_hash, float *scratch, size_t scratch_words);

typedef struct {
    const void *file; /* where it lies */
    const float *positions; /* one for each output of a curve, or null */
    size_t file_bytes;
    size_t inputs;
    size_t outputs;
    size_t tasks; /* 0 for most models */
    size_t scratch_words;
    uint32_t id; /* tells it from any other model, as in `kernlet inspect` */
    uint32_t columns_hash;
    bool classifies;
    bool takes_bags;
    bool takes_scans;
} kernlet_info;

KERNLET_CHECKED kernlet_status kernlet_describe(const kernlet_model *model, kernlet_info *info);

/* ---- Rows ---- */

/* A model with tasks needs one, and reads `task`. A model of curves may be given one, and then answers
 * with a single value at `position`. Otherwise pass null. */
typedef struct {
    uint32_t task;
    float position;
} kernlet_selector;

/* The pointers hold until the scratch is next used. After a failure they are null and the counts 0. */
typedef struct {
    const float *values; /* in the user's units; a classifier's are scores */
    size_t value_count;
    const float *margins; /* how far the first values' intervals reach on both sides */
    size_t margin_count;
    int32_t class_index; /* the output that a classifier chose, or -1 */
    float relevant_count; /* a bag's effective number of relevant items */
    bool unfamiliar; /* unlike the training data: trust neither the values nor the margins */
} kernlet_answer;

/* An input of categories takes its category's index. */
KERNLET_CHECKED kernlet_status kernlet_predict(const kernlet_model *model, const float *inputs, size_t count,
                                               const kernlet_selector *selector, float *scratch,
                                               size_t scratch_words, kernlet_answer *answer);

/* ---- Bags ---- */

/* It borrows the model and the scratch, which nothing else may use until the bag is done with.
 * Only kernlet_bag_begin may be given one that is not zeroed or begun. */
typedef struct {
    void *opaque[4];
} kernlet_bag;

KERNLET_CHECKED kernlet_status kernlet_bag_begin(kernlet_bag *bag, const kernlet_model *model, float *scratch,
                                                 size_t scratch_words);

/* An item that is refused leaves the bag as it was. */
KERNLET_CHECKED kernlet_status kernlet_bag_push(kernlet_bag *bag, const float *item, size_t count);

/* Predicts for the items so far. More may follow. */
KERNLET_CHECKED kernlet_status kernlet_bag_finish(kernlet_bag *bag, const kernlet_selector *selector,
                                                  kernlet_answer *answer);

/* ---- Background subtraction ---- */

/* It borrows the model and the scratch, as a bag does. */
typedef struct {
    void *opaque[4];
} kernlet_scan;

/* After a failure the numbers are NaN. */
typedef struct {
    float value;
    float margin; /* how far the interval reaches on both sides; NaN if the model has none */
    bool unfamiliar;
} kernlet_overload;

/* Predicts the background of the subject that has these inputs. */
KERNLET_CHECKED kernlet_status kernlet_scan_begin(kernlet_scan *scan, const kernlet_model *model,
                                                  const float *inputs, size_t count, float *scratch,
                                                  size_t scratch_words);

/* Adds a sample, in any order and at any spacing. `residual` may be null. After a sample outside the
 * trained positions, the scan cannot be finished. */
KERNLET_CHECKED kernlet_status kernlet_scan_push(kernlet_scan *scan, float position, float value,
                                                 float *residual);

/* Reads the samples so far. More may follow. */
KERNLET_CHECKED kernlet_status kernlet_scan_finish(kernlet_scan *scan, kernlet_overload *overload);

/* ---- Updates: wherever power is lost, the next start finds the old model or the new ---- */

/* Flash is written this many bytes at a time, and no block twice between erases. */
#define KERNLET_BLOCK_BYTES 32

/* Two slots of mapped flash that do not overlap. Each is a whole number of sectors, and a sector is a
 * whole number of blocks. The callbacks return 0 once reading the flash shows the change. */
typedef struct {
    const void *slots[2];
    size_t slot_bytes;
    size_t sector_bytes;
    int (*erase)(void *context, uintptr_t sector);
    int (*write)(void *context, uintptr_t address, const void *block); /* `block` is aligned to 8 */
    void *context; /* may be null */
} kernlet_flash;

/* Opens the newest model that passes the checks of kernlet_open. It does not need the callbacks. */
KERNLET_CHECKED kernlet_status kernlet_open_newest(kernlet_model *model, const kernlet_flash *flash,
                                                   uint32_t columns_hash, float *scratch, size_t scratch_words);

typedef struct {
    uint64_t opaque[16];
} kernlet_upload;

/* Empties the slot that `running` does not lie in, for a model of `bytes`. `running` is the model that
 * kernlet_open_newest was last given, whether or not that opened it. It stays usable throughout. */
KERNLET_CHECKED kernlet_status kernlet_upload_begin(kernlet_upload *upload, const kernlet_flash *flash,
                                                    const kernlet_model *running, size_t bytes);

/* Adds the next bytes of the model file, however many. */
KERNLET_CHECKED kernlet_status kernlet_upload_write(kernlet_upload *upload, const void *piece, size_t bytes);

/* Checks the model as it stands in flash, and only then commits it. kernlet_open_newest switches to it. */
KERNLET_CHECKED kernlet_status kernlet_upload_finish(kernlet_upload *upload, uint32_t columns_hash,
                                                     float *scratch, size_t scratch_words);

/* For checking this header against the library: the sizes and offsets of its structs, one at a time. */
size_t kernlet_layout(size_t index);

#ifdef __cplusplus
}
#endif

#endif
