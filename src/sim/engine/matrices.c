/* The tensor cores. Fragments have the layout that PTX gives for mma, and wmma's, which it leaves
 * open, extend that: a register holds a lane's part of an 8-row tile, and tiles go down first. */
#include "sim/engine/handlers.h"
#include "sim/engine/numbers.h"
#include "sim/engine/warp.h"

enum { TILE_ROWS = 8, ROW_LANES = 4, ROW_BYTES = 16, MOST_ELEMENTS = 1024, LARGEST_TILE = 2048 };

struct layout {
    enum fragment fragment;
    enum type type;
    unsigned rows, columns; /* B is held transposed */
    unsigned bits, per_register, run; /* elements that lie side by side in a lane */
    unsigned elements; /* of each lane, without repeats */
};

static struct layout layout_of(struct matrix_shape shape, enum fragment fragment, enum type type)
{
    unsigned bits = type_facts[type].bits, per_register = MAX(32 / bits, 1);
    unsigned rows = fragment == FRAGMENT_B ? shape.n : shape.m,
             columns = fragment == FRAGMENT_C ? shape.n : shape.k;
    return (struct layout){fragment,
                           type,
                           rows,
                           columns,
                           bits,
                           per_register,
                           fragment == FRAGMENT_C ? 2 : per_register,
                           rows * columns / LANES};
}

static bool holds_whole(struct layout layout, unsigned registers)
{
    return layout.bits >= 4 && layout.rows && layout.columns && layout.rows % TILE_ROWS == 0 &&
           layout.columns % (ROW_LANES * layout.run) == 0 &&
           layout.rows * layout.columns <= MOST_ELEMENTS &&
           layout.rows * layout.columns * layout.bits <= 8 * LARGEST_TILE &&
           registers * layout.per_register >= layout.elements;
}

/* Of lane 0's element. Other lanes' are a row down for each four lanes, and a run along for each.
 */
static void place_of(const struct layout *layout, unsigned element, unsigned *row, unsigned *column)
{
    unsigned tile = element % layout->elements / layout->run;
    unsigned down = layout->rows / TILE_ROWS, along = layout->columns / (ROW_LANES * layout->run);
    *row = (layout->fragment == FRAGMENT_B ? tile / along : tile % down) * TILE_ROWS;
    *column =
        (layout->fragment == FRAGMENT_B ? tile % along : tile / down) * ROW_LANES * layout->run +
        element % layout->run;
}

/* Where each lane's element lies in a matrix whose rows and columns are that far apart. */
static void indexes_of(const struct layout *layout, unsigned element, unsigned row_step,
                       unsigned column_step, unsigned *indexes)
{
    unsigned row, column;
    place_of(layout, element, &row, &column);
    each_lane (lane)
        indexes[lane] = (row + lane / ROW_LANES) * row_step +
                        (column + lane % ROW_LANES * layout->run) * column_step;
}

static ALWAYS_INLINE double element_value(enum type type, uint64_t bits)
{
    if (type == TYPE_f16)
        return half_value((uint32_t)bits);
    return !type_is_float(type)
               ? (double)(int64_t)as_type(type, bits)
               : float_value(type, type == TYPE_tf32 ? bits & ~UINT64_C(0x1fff) : bits);
}

static ALWAYS_INLINE void gather(const struct warp *warp, const uint32_t *operands,
                                 struct layout layout, double *matrix)
{
    unsigned indexes[LANES];
    bool is_b = layout.fragment == FRAGMENT_B;
    for (unsigned element = 0; element < layout.elements; element++) {
        uint32_t operand = operands[element / layout.per_register];
        unsigned shift = element % layout.per_register * layout.bits;
        indexes_of(&layout, element, is_b ? 1 : layout.columns, is_b ? layout.rows : 1, indexes);
        each_lane (lane)
            matrix[indexes[lane]] =
                element_value(layout.type, lane_read(warp, operand, lane) >> shift);
    }
}

static uint64_t sum_bits(const struct op *op, double sum)
{
    if (type_is_float(op->type))
        return float_output(op, op->type, sum);
    return (uint32_t)(int64_t)fmin(fmax(sum, op_has(op, FLAG_satfinite) ? INT32_MIN : -9e18),
                                   op_has(op, FLAG_satfinite) ? INT32_MAX : 9e18);
}

static LANE_CLONES void run_product(struct warp *warp, const struct op *op, uint32_t mask)
{
    struct matrix_shape shape = op->shape;
    struct layout result = layout_of(shape, FRAGMENT_C, op->type);
    const uint32_t *sources = op->operands + op->written;
    double a[MOST_ELEMENTS], b[MOST_ELEMENTS], c[MOST_ELEMENTS];
    unsigned indexes[LANES];
    gather(warp, sources, layout_of(shape, FRAGMENT_A, op->source_type), a);
    gather(warp, sources + shape.a_count, layout_of(shape, FRAGMENT_B, shape.b_type), b);
    gather(warp, sources + shape.a_count + shape.b_count,
           layout_of(shape, FRAGMENT_C, shape.c_type), c);
    for (size_t row = 0; row < shape.m; row++)
        for (size_t first = 0; first < shape.n; first += TILE_ROWS) {
            double sums[TILE_ROWS], *own = &c[row * shape.n + first];
            memcpy(sums, own, sizeof sums);
            for (size_t k = 0; k < shape.k; k++)
                for (size_t i = 0; i < TILE_ROWS; i++)
                    /* NOLINTNEXTLINE(clang-analyzer-core.*): the layouts cover the matrices */
                    sums[i] += a[row * shape.k + k] * b[k * shape.n + first + i];
            memcpy(own, sums, sizeof sums);
        }
    for (unsigned element = 0; element < result.elements; element++) {
        uint32_t operand = op->operands[element / result.per_register];
        unsigned shift = element % result.per_register * result.bits;
        indexes_of(&result, element, shape.n, 1, indexes);
        each_active_lane (lane, mask)
            /* NOLINTNEXTLINE(clang-analyzer-core.*): likewise */
            lane_write(warp, operand, lane,
                       (shift ? lane_read(warp, operand, lane) : 0) | sum_bits(op, c[indexes[lane]])
                                                                          << shift);
    }
}

/* Between memory and a copy without gaps, in the pieces of 16 bytes that the hardware moves. */
static void move_tile(struct warp *warp, const struct op *op, unsigned lane,
                      const struct layout *layout, bool is_by_columns, uint8_t *tile)
{
    unsigned length = is_by_columns ? layout->rows : layout->columns,
             pieces = length * layout->bits / 8 / ROW_BYTES;
    unsigned total = layout->elements * layout->bits * LANES / 8 / ROW_BYTES;
    uint64_t stride = op->count > op->vector + 1
                          ? (uint32_t)lane_read(warp, op->operands[op->count - 1], lane)
                          : length;
    uint64_t start = lane_read(warp, op->operands[op->written], lane) + (uint64_t)op->offset;
    for (unsigned first = 0; first < total; first += LANES) {
        struct access access = {.mask = ALL_LANES >> (LANES - MIN(total - first, LANES)),
                                ROW_BYTES,
                                op->space,
                                op->written ? ACCESS_READ : ACCESS_WRITE};
        each_lane (i) {
            unsigned piece = first + i < total ? first + i : first;
            access.addresses[i] =
                start + piece / pieces * stride * layout->bits / 8 + piece % pieces * ROW_BYTES;
        }
        access_locate(warp, op, &access);
        each_active_lane (i, access.mask) {
            uint8_t *own = tile + (first + i) * ROW_BYTES;
            memcpy(op->written ? own : (void *)access.bytes[i],
                   op->written ? (void *)access.bytes[i] : own, ROW_BYTES);
        }
    }
}

static void run_tile_transfer(struct warp *warp, const struct op *op, uint32_t mask)
{
    struct layout layout = layout_of(op->shape, op->mode, op->type);
    bool is_by_columns = op_has(op, FLAG_col) != (op->mode == FRAGMENT_B);
    uint8_t tile[LARGEST_TILE + sizeof(uint64_t)] = {0};
    unsigned indexes[LANES];
    if (op->written)
        move_tile(warp, op, first_lane(mask), &layout, is_by_columns, tile);
    for (unsigned element = 0;
         element < (op->written ? op->vector * layout.per_register : layout.elements); element++) {
        uint32_t operand = op->operands[!op->written + element / layout.per_register];
        unsigned shift = element % layout.per_register * layout.bits;
        indexes_of(&layout, element, is_by_columns ? 1 : layout.columns,
                   is_by_columns ? layout.rows : 1, indexes);
        each_active_lane (lane, mask) {
            uint64_t word, held = lane_read(warp, operand, lane), bit = indexes[lane] * layout.bits;
            memcpy(&word, tile + bit / 8, sizeof word);
            if (op->written)
                lane_write(warp, operand, lane,
                           (shift ? held : 0) | (word >> bit % 8 & low_bits(layout.bits)) << shift);
            else
                memcpy(tile + bit / 8, &(uint64_t){held >> shift}, layout.bits / 8);
        }
    }
    if (!op->written) {
        move_tile(warp, op, first_lane(mask), &layout, is_by_columns, tile);
        warp_note_write(warp);
    }
}

/* Of 8 by 8 halves, a lane has two neighbours in a row; or, transposed, in a column. */
static uint16_t *half_in(char *const *rows, unsigned lane, unsigned which, bool is_transposed)
{
    unsigned row = lane / ROW_LANES, column = lane % ROW_LANES * 2 + which;
    return (uint16_t *)rows[is_transposed ? column : row] + (is_transposed ? row : column);
}

static void run_rows_transfer(struct warp *warp, const struct op *op, uint32_t mask)
{
    struct access access = {.mask = ALL_LANES >> (LANES - TILE_ROWS * op->vector),
                            ROW_BYTES,
                            op->space,
                            op->written ? ACCESS_READ : ACCESS_WRITE};
    bool is_transposed = op_has(op, FLAG_trans);
    access_begin(warp, &access, op->operands[op->written], op->offset);
    access_locate(warp, op, &access);
    for (unsigned i = 0; i < op->vector; i++)
        each_active_lane (lane, mask) {
            uint16_t *low = half_in(access.bytes + i * TILE_ROWS, lane, 0, is_transposed);
            uint16_t *high = half_in(access.bytes + i * TILE_ROWS, lane, 1, is_transposed);
            if (op->written) {
                lane_write(warp, op->operands[i], lane, *low | (uint32_t)*high << 16);
                continue;
            }
            *low = (uint16_t)lane_read(warp, op->operands[1 + i], lane);
            *high = (uint16_t)(lane_read(warp, op->operands[1 + i], lane) >> 16);
        }
}

static void run_transposition(struct warp *warp, const struct op *op, uint32_t mask)
{
    uint32_t words[LANES];
    char *rows[TILE_ROWS];
    each_lane (lane) {
        words[lane] = (uint32_t)lane_read(warp, op->operands[1], lane);
        rows[lane / ROW_LANES] = (char *)&words[lane / ROW_LANES * ROW_LANES];
    }
    each_active_lane (lane, mask)
        lane_write(warp, op->operands[0], lane,
                   *half_in(rows, lane, 0, true) | (uint32_t)*half_in(rows, lane, 1, true) << 16);
}

op_function *matrix_handler(const struct op *op)
{
    struct matrix_shape shape = op->shape;
    if (op->opcode <= OP_MOVMATRIX)
        return shape.m != TILE_ROWS || op->type != TYPE_b16 ? NULL
               : op->opcode == OP_MOVMATRIX                 ? run_transposition
                                                            : run_rows_transfer;
    if (op->opcode != OP_MMA) {
        struct layout layout = layout_of(shape, op->mode, op->type);
        unsigned length =
            op_has(op, FLAG_col) != (op->mode == FRAGMENT_B) ? layout.rows : layout.columns;
        return op->mode && holds_whole(layout, op->vector) &&
                       length * layout.bits % (8 * ROW_BYTES) == 0
                   ? run_tile_transfer
                   : NULL;
    }
    unsigned c_count = op->count - op->written - shape.a_count - shape.b_count;
    return holds_whole(layout_of(shape, FRAGMENT_A, op->source_type), shape.a_count) &&
                   holds_whole(layout_of(shape, FRAGMENT_B, shape.b_type), shape.b_count) &&
                   holds_whole(layout_of(shape, FRAGMENT_C, shape.c_type), c_count) &&
                   holds_whole(layout_of(shape, FRAGMENT_C, op->type), op->written)
               ? run_product
               : NULL;
}
