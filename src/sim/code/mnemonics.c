/* The instructions that the simulator knows, and the words that may follow each. Any other word
 * makes an instruction unsupported, so that none is passed over. */
#include <stdio.h>

#include "sim/code/decoder.h"

/* clang-format off */
#define PACKED(name) {name "2", OP_PACKED, "Uuuu", "add", "sat"}, {name "4", OP_PACKED, "Uuuu", "add", "sat"}
/* clang-format on */
#define COMBINATIONS "and or xor add min max inc dec exch cas"

/* A letter for each operand. Capitals are written.
 *   t  of the instruction's type   s  of its second type   w  of twice its width
 *   u  of 32 bits                  a  an address           ?  the rest may be left out
 * Then the words of which one gives its mode, and its flags. */
static const struct form forms[] = {
    {"mov", OP_MOV, "Tt"},
    {"cvt", OP_CVT, "Ts?s", "", "sat satfinite ftz relu"},
    {"cvta", OP_CVTA, "Tt", "", "to"},
    {"isspacep", OP_ISSPACEP, "Ut"},
    {"selp", OP_SELP, "Tttu"},
    {"slct", OP_SLCT, "Ttts", "", "ftz"},
    {"setp", OP_SETP, "Utt?u", "and or xor", "ftz"},
    {"set", OP_SET, "Tss?u", "and or xor", "ftz"},
    {"testp", OP_TESTP, "Ut", "finite infinite number notanumber normal subnormal"},
    {"add", OP_ADD, "Ttt", "", "sat ftz cc"},
    {"addc", OP_ADD, "Ttt", "", "cc"},
    {"sub", OP_SUB, "Ttt", "", "sat ftz cc"},
    {"subc", OP_SUB, "Ttt", "", "cc"},
    {"mul", OP_MUL, "Ttt", "lo", "sat ftz"},
    {"mul.hi", OP_MUL_HIGH, "Ttt"},
    {"mul.wide", OP_MUL_WIDE, "Wtt"},
    {"mad", OP_MAD, "Tttt", "lo", "sat ftz cc"},
    {"mad.hi", OP_MAD_HIGH, "Tttt", "", "sat cc"},
    {"mad.wide", OP_MAD_WIDE, "Wttw"},
    {"madc", OP_MAD, "Tttt", "lo", "cc"},
    {"madc.hi", OP_MAD_HIGH, "Tttt", "", "cc"},
    {"fma", OP_MAD, "Tttt", "", "sat ftz relu"},
    {"mul24", OP_MUL24, "Ttt", "lo hi"},
    {"mad24", OP_MAD24, "Tttt", "lo hi"},
    {"sad", OP_SAD, "Tttt"},
    {"div", OP_DIV, "Ttt", "", "approx full ftz"},
    {"rem", OP_REM, "Ttt"},
    {"abs", OP_ABS, "Tt", "", "ftz"},
    {"neg", OP_NEG, "Tt", "", "ftz"},
    {"min", OP_MIN, "Ttt", "", "ftz NaN relu"},
    {"max", OP_MAX, "Ttt", "", "ftz NaN relu"},
    {"popc", OP_POPC, "Ut"},
    {"clz", OP_CLZ, "Ut"},
    {"bfind", OP_BFIND, "Ut", "", "shiftamt"},
    {"brev", OP_BREV, "Tt"},
    {"bfe", OP_BFE, "Ttuu"},
    {"bfi", OP_BFI, "Tttuu"},
    {"bmsk", OP_BMSK, "Tuu", "", "clamp"},
    {"szext", OP_SZEXT, "Ttu", "", "clamp"},
    {"fns", OP_FNS, "Tuuu"},
    {"dp4a", OP_DP4A, "Uuuu"},
    {"dp2a", OP_DP2A, "Uuuu", "lo hi"},
    PACKED("vadd"),
    PACKED("vsub"),
    PACKED("vavrg"),
    PACKED("vabsdiff"),
    PACKED("vmin"),
    PACKED("vmax"),
    PACKED("vset"),
    {"and", OP_AND, "Ttt"},
    {"or", OP_OR, "Ttt"},
    {"xor", OP_XOR, "Ttt"},
    {"not", OP_NOT, "Tt"},
    {"cnot", OP_CNOT, "Tt"},
    {"lop3", OP_LOP3, "Ttttu"},
    {"shl", OP_SHL, "Ttu"},
    {"shr", OP_SHR, "Ttu"},
    {"shf", OP_SHF, "Tttu", "l r", "clamp"},
    {"prmt", OP_PRMT, "Tttt", "f4e b4e rc8 ecl ecr rc16"},
    {"copysign", OP_COPYSIGN, "Ttt"},
    {"rcp", OP_RCP, "Tt", "", "approx ftz"},
    {"sqrt", OP_SQRT, "Tt", "", "approx ftz"},
    {"rsqrt", OP_RSQRT, "Tt", "", "approx ftz"},
    {"sin", OP_SIN, "Tt", "", "approx ftz"},
    {"cos", OP_COS, "Tt", "", "approx ftz"},
    {"lg2", OP_LG2, "Tt", "", "approx ftz"},
    {"ex2", OP_EX2, "Tt", "", "approx ftz"},
    {"tanh", OP_TANH, "Tt", "", "approx"},
    {"ld", OP_LOAD, "Ta?u", "", "nc cg volatile"},
    {"ldu", OP_LOAD, "Ta"},
    {"st", OP_STORE, "at?u", "", "cg volatile"},
    {"atom", OP_ATOMIC, "Tat?tu", COMBINATIONS, "volatile"},
    {"red", OP_ATOMIC, "at?u", COMBINATIONS, "volatile"},
    {"prefetch", OP_NOTHING, "a", "L1 L2"},
    {"prefetchu", OP_NOTHING, "a", "L1"},
    {"createpolicy", OP_MOV, "T?u", "fractional"},
    {"cp.async", OP_COPY, "aau?uu", "L2::cache_hint", "cg"},
    {"cp.async.commit_group", OP_COPY_COMMIT, ""},
    {"cp.async.wait_group", OP_COPY_WAIT, "u"},
    {"cp.async.wait_all", OP_COPY_WAIT, ""},
    {"cp.async.mbarrier.arrive", OP_MBARRIER_COPIES, "a", "", "noinc"},
    {"mbarrier.init", OP_MBARRIER_INIT, "au"},
    {"mbarrier.inval", OP_NOTHING, "a"},
    {"mbarrier.arrive", OP_MBARRIER_ARRIVE, "Ta?u", "noComplete", "volatile"},
    {"mbarrier.arrive_drop", OP_MBARRIER_DROP, "Ta?u", "noComplete", "volatile"},
    {"mbarrier.test_wait", OP_MBARRIER_TEST, "Uat", "", "parity volatile"},
    {"mbarrier.try_wait", OP_MBARRIER_TEST, "Uat?u", "", "parity volatile"},
    {"membar", OP_FENCE, ""},
    {"fence", OP_FENCE, "", "", "volatile"},
    {"griddepcontrol", OP_NOTHING, "", "wait launch_dependents"},
    {"activemask", OP_ACTIVEMASK, "U"},
    {"nanosleep", OP_SLEEP, "u"},
    {"pmevent", OP_EVENT, "u"},
    {"trap", OP_TRAP, ""},
    {"brkpt", OP_TRAP, ""},
    {"shfl", OP_SHFL, "Uuuuu", "up down bfly idx"},
    {"vote", OP_VOTE, "Uuu", "all any uni ballot"},
    {"match", OP_MATCH, "Utu", "all any"},
    {"redux", OP_REDUX, "Ttu", "and or xor add min max"},
    {"elect", OP_ELECT, "Uu"},
    {"bar.warp", OP_WARP_SYNC, "u"},
    {"bar", OP_BARRIER, "u?u", "and or xor popc", "red arrive"},
    {"barrier", OP_BARRIER, "u?u", "and or xor popc", "red arrive"},
    {"ldmatrix", OP_LDMATRIX, "Ua", "", "trans"},
    {"stmatrix", OP_STMATRIX, "au", "", "trans"},
    {"movmatrix", OP_MOVMATRIX, "Uu", "", "trans"},
    {"wmma.load", OP_WMMA_LOAD, "Ta?u", "a b c", "col"},
    {"wmma.store.d", OP_WMMA_STORE, "at?u", "", "col"},
    {"wmma.mma", OP_MMA, "Tsst", "", "col satfinite"},
    {"mma", OP_MMA, "Tsst", "", "col satfinite"},
    {"bra", OP_BRANCH, ""},
    {"brx.idx", OP_BRANCH, "u"},
    {"call", OP_CALL, ""},
    {"ret", OP_RETURN, ""},
    {"exit", OP_EXIT, ""},
};

/* Its place among words that have spaces between them, from 1; or 0. */
static uint8_t place_among(struct view word, const char *words)
{
    for (uint8_t place = 1; words && *words; place++) {
        size_t size = strcspn(words, " ");
        if (is_same_word(word, view_of(words, size)))
            return place;
        words += size + (words[size] == ' ');
    }
    return 0;
}

static const struct form *find_form(struct view mnemonic)
{
    const struct form *best = NULL;
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        size_t size = *form->name == *mnemonic.at ? strlen(form->name) : SIZE_MAX;
        if (size <= mnemonic.size && memcmp(form->name, mnemonic.at, size) == 0 &&
            (size == mnemonic.size || mnemonic.at[size] == '.') &&
            (!best || size > strlen(best->name)))
            best = form;
    }
    return best;
}

static bool read_relation(struct view word, struct op *op)
{
    uint8_t place = place_among(word, "lt eq le gt ne ge num nan ltu equ leu gtu neu geu");
    uint8_t of_unsigned = place_among(word, "lo - ls hi - hs");
    op->relation = place ? place : of_unsigned ? of_unsigned : op->relation;
    return place || of_unsigned;
}

static bool read_rounding(struct view word, struct op *op)
{
    uint8_t place = place_among(word, "rn rz rm rp rna"),
            to_integer = place_among(word, "rni rzi rmi rpi");
    if (place || to_integer) {
        op->rounding = (uint8_t)(place + to_integer - 1);
        op->flags |= 1U << FLAG_ROUNDS | (to_integer ? 1U << FLAG_TO_INTEGER : 0);
    }
    return place || to_integer;
}

static bool read_shape(struct view word, struct op *op)
{
    char text[16];
    uint8_t *sides[] = {&op->shape.m, &op->shape.n, &op->shape.k};
    snprintf(text, sizeof text, "%.*s", WORD(word));
    char *at = text;
    for (size_t i = 0; i < COUNT_OF(sides) && *at == "mnk"[i]; i++)
        *sides[i] = (uint8_t)strtoul(at + 1, &at, 10);
    return at > text && !*at;
}

/* Hints for caches and orders of memory change no result here, where all happens at once. */
static bool is_hint(struct view word)
{
    return place_among(
               word, "sync aligned uni cta gpu sys gl weak ca cs lu cv wb wt noftz sc wrap row") ||
           (word.size > 4 && *word.at == 'L' && word.at[2] == ':');
}

static bool read_word(struct view word, const struct form *form, struct op *op, uint8_t *types,
                      size_t *type_count)
{
#define X(name) #name " "
    uint8_t flag = place_among(word, OP_FLAGS(X)),
            vector = place_among(word, "x1 x2 - x4") + place_among(word, "- v2 - v4");
#undef X
    bool is_ordered = place_among(word, "relaxed acquire release acq_rel mmio");
    if (place_among(word, form->choices))
        op->mode = place_among(word, form->choices);
    else if (is_ordered || (flag && place_among(word, form->flags)))
        op->flags |= 1U << (is_ordered ? FLAG_volatile : flag - 1);
    else if (type_named(word) && *type_count < 4)
        types[(*type_count)++] = (uint8_t)type_named(word);
    else if (space_named(word))
        op->space = (uint8_t)(op->space ? op->space : space_named(word));
    else if (vector)
        op->vector = vector;
    else
        return ((op->opcode == OP_SETP || op->opcode == OP_SET || op->opcode == OP_PACKED) &&
                read_relation(word, op)) ||
               (op->opcode >= OP_LDMATRIX && op->opcode <= OP_MMA && read_shape(word, op)) ||
               read_rounding(word, op) || is_hint(word);
    return true;
}

const struct form *mnemonic_read(struct view mnemonic, struct op *op, struct error *error)
{
    const struct form *form = find_form(mnemonic);
    uint8_t types[4] = {0};
    size_t type_count = 0;
    error_set(error, "the instruction %.*s", WORD(mnemonic));
    if (!form)
        return NULL;
    op->opcode = (uint8_t)form->opcode;
    op->vector = 1;
    for (view_take(&mnemonic, strlen(form->name)); mnemonic.size;) {
        view_take(&mnemonic, 1);
        const char *dot = mnemonic.size ? memchr(mnemonic.at, '.', mnemonic.size) : NULL;
        if (!read_word(view_take(&mnemonic, dot ? (size_t)(dot - mnemonic.at) : mnemonic.size),
                       form, op, types, &type_count))
            return NULL;
    }
    op->type = types[0];
    op->source_type = type_count > 1 ? types[1] : types[0];
    if (op->opcode >= OP_ADD && op->opcode <= OP_MAD_HIGH && form->name[3] == 'c')
        op->flags |= 1U << FLAG_CARRIES_IN;
    if (op->opcode == OP_PACKED) {
        struct view stem = view_of(form->name, strlen(form->name) - 1);
        op->packed.operation = place_among(stem, "vadd vsub vavrg vabsdiff vmin vmax vset");
        op->packed.parts = (uint8_t)(stem.at[stem.size] - '0');
        return type_count > 1 && types[type_count - 1] == types[type_count - 2] ? form : NULL;
    }
    if (op->opcode == OP_MMA) {
        /* wmma names only its accumulators' types, if the factors are halves. */
        op->source_type = type_count == 2 ? TYPE_f16 : types[1];
        op->shape.b_type = type_count == 2 ? TYPE_f16 : types[2];
        op->shape.c_type = types[type_count == 2 ? 1 : 3];
    }
    return form;
}
