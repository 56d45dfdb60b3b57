#include "arch/x86_64_fields.h"

#include "base/cursor.h"

enum { LONGEST_INSTRUCTION = 15 };

/* The first two maps, with a row for each 16 opcodes.
 *
 * What follows the opcode:                    Which registers it writes:
 *   m  a ModRM byte                             r  ModRM's reg field
 *   b  1 byte; B the same after ModRM           m  its r/m field, if that is a register
 *   z  2 or 4 bytes; Z the same after ModRM     x  both
 *   d  4 bytes; w  2                            o  the one in the opcode
 *   q  8 bytes                                  R, M, X, O  the same, but a single byte of them
 *   v  2, 4 or 8 bytes                          i  the implied ones
 *   !  it is not understood */
// clang-format off
static const struct { char operands[17], writes[17]; } opcode_rows[32] = {
    {"mmmmbz!!mmmmbz!!", "MmRrii--MmRrii--"}, /* 00 */
    {"mmmmbz!!mmmmbz!!", "MmRrii--MmRrii--"}, /* 10 */
    {"mmmmbz!!mmmmbz!!", "MmRrii--MmRrii--"}, /* 20 */
    {"mmmmbz!!mmmmbz!!", "MmRrii----------"}, /* 30 */
    {"!!!!!!!!!!!!!!!!", "----------------"}, /* 40 */
    {"----------------", "--------oooooooo"}, /* 50 */
    {"!!!m!!!!zZbB!!!!", "---r-----r-r----"}, /* 60 */
    {"bbbbbbbbbbbbbbbb", "----------------"}, /* 70 */
    {"BZ!Bmmmmmmmmmmmm", "Mm-m--XxMmRrmr-m"}, /* 80 */
    {"----------!-----", "ooooooooii-----i"}, /* 90 */
    {"qqqq----bz------", "ii--iiii--iiiiii"}, /* a0 */
    {"bbbbbbbbvvvvvvvv", "OOOOOOOOoooooooo"}, /* b0 */
    {"BBw-!!BZ!-!!-!!!", "Mm----Mm--------"}, /* c0 */
    {"mmmm!!!-mmmmmmmm", "MmMm---i-------i"}, /* d0 */
    {"bbbb!!!!dd!b!!!!", "iii-------------"}, /* e0 */
    {"!!!!--mm------mm", "------Mm------Mm"}, /* f0 */
    {"mmmm!-!!!!!-!m!!", "mirr-i----------"}, /* 0f 00 */
    {"mmmmmmmmmmmmmmmm", "----------------"}, /* 0f 10 */
    {"!!!!!!!!mmmmmmmm", "------------rr--"}, /* 0f 20 */
    {"!-!-!!!!!!!!!!!!", "-i-i------------"}, /* 0f 30 */
    {"mmmmmmmmmmmmmmmm", "rrrrrrrrrrrrrrrr"}, /* 0f 40 */
    {"mmmmmmmmmmmmmmmm", "r---------------"}, /* 0f 50 */
    {"mmmmmmmmmmmmmmmm", "----------------"}, /* 0f 60 */
    {"BBBBmmm-mmmmmmmm", "--------------m-"}, /* 0f 70 */
    {"dddddddddddddddd", "----------------"}, /* 0f 80 */
    {"mmmmmmmmmmmmmmmm", "MMMMMMMMMMMMMMMM"}, /* 0f 90 */
    {"!!-mBm!!!!!mBmmm", "--i-mm-----mmm-r"}, /* 0f a0 */
    {"mm!m!!mmmmBmmmmm", "Mm-m--rrr-mmrrrr"}, /* 0f b0 */
    {"mmBmBBBm--------", "Xx---r-moooooooo"}, /* 0f c0 */
    {"mmmmmmmmmmmmmmmm", "-------r--------"}, /* 0f d0 */
    {"mmmmmmmmmmmmmmmm", "----------------"}, /* 0f e0 */
    {"mmmmmmmmmmmmmmm!", "----------------"}, /* 0f f0 */
};
// clang-format on

static int64_t read_signed(struct cursor *code, unsigned size)
{
    return size == 1   ? cursor_read(code, int8_t)
           : size == 2 ? cursor_read(code, int16_t)
           : size == 4 ? cursor_read(code, int32_t)
                       : cursor_read(code, int64_t);
}

/* Returns the first byte that is no prefix. */
static uint8_t read_prefixes(struct cursor *code, struct fields *fields)
{
    for (;;) {
        uint8_t byte = cursor_read(code, uint8_t);
        if (byte == 0x66)
            fields->has_short_operand = true;
        else if (byte == 0xf2 || byte == 0xf3)
            fields->repeat = byte;
        else if (byte == 0x67)
            fields->has_short_address = true;
        else if (byte == 0x64 || byte == 0x65)
            fields->has_segment = true;
        else if ((byte & 0xf0) != REX && (byte & 0xe7) != 0x26 && byte != 0xf0)
            return byte;
        fields->rex = (byte & 0xf0) == REX ? byte : 0;
    }
}

/* VEX's two forms and EVEX hold the same fields, most of them inverted. */
static void read_vex(struct cursor *code, uint8_t form, struct fields *fields)
{
    static const uint8_t repeats[] = {0, 0, 0xf3, 0xf2};
    uint8_t first = cursor_read(code, uint8_t);
    uint8_t second = form == 0xc5 ? first & 0x7f : cursor_read(code, uint8_t);
    if (form == 0xc5)
        first = (first & 0x80) | 0x61;
    if (form == 0x62)
        cursor_read(code, uint8_t);
    fields->is_vex = true;
    fields->rex = REX | (~first >> 5 & 7) | (second & 0x80 ? REX_W : 0);
    fields->vex_register = ~second >> 3 & 15;
    fields->repeat = repeats[second & 3];
    fields->opcode = (first & (form == 0x62 ? 15 : 31)) << 8 | cursor_read(code, uint8_t);
}

static void read_opcode(struct cursor *code, struct fields *fields)
{
    uint8_t byte = read_prefixes(code, fields);
    fields->opcode = byte;
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        read_vex(code, byte, fields);
    } else if (byte == 0x0f) {
        byte = cursor_read(code, uint8_t);
        fields->opcode = byte == 0x38   ? MAP_0F38 | cursor_read(code, uint8_t)
                         : byte == 0x3a ? MAP_0F3A | cursor_read(code, uint8_t)
                                        : MAP_0F | byte;
    }
}

static void read_modrm(struct cursor *code, struct fields *fields)
{
    uint8_t modrm = cursor_read(code, uint8_t);
    unsigned mode = modrm >> 6, low = modrm & 7;
    bool has_sib = mode != 3 && low == 4, has_index = false;
    if (has_sib) {
        uint8_t sib = cursor_read(code, uint8_t);
        has_index = (sib >> 3 & 7) != 4 || (fields->rex & REX_X);
        low = sib & 7;
    }
    fields->operation = modrm >> 3 & 7;
    fields->reg = fields->operation | (fields->rex & REX_R ? 8 : 0);
    fields->rm = low | (fields->rex & REX_B ? 8 : 0);
    fields->rm_is_register = mode == 3;
    if (mode == 3)
        return;
    bool has_base = mode != 0 || low != 5;
    if (mode != 0 || !has_base)
        fields->displacement = (int32_t)read_signed(code, mode == 1 ? 1 : 4);
    if (!has_index && !fields->has_short_address && !fields->has_segment)
        fields->base = has_base ? dwarf_numbers[fields->rm] : has_sib ? NO_REGISTER : RIP;
}

static char operands_of(const struct fields *fields)
{
    unsigned opcode = fields->opcode;
    switch (opcode & ~0xffU) {
    case 0:
    case MAP_0F:
        if (fields->is_vex && opcode < MAP_0F)
            return '!';
        return opcode_rows[opcode / 16].operands[opcode % 16];
    case MAP_0F38:
    case MAP_HALF_FLOAT:
    case MAP_HALF_FLOAT + 0x100:
        return 'm';
    case MAP_0F3A:
        return 'B';
    default:
        return '!';
    }
}

static unsigned immediate_size(const struct fields *fields, char operands)
{
    unsigned word = fields->has_short_operand && !(fields->rex & REX_W) ? 2 : 4;
    if ((fields->opcode == 0xf6 || fields->opcode == 0xf7) && fields->operation < 2) /* test */
        return fields->opcode == 0xf6 ? 1 : word;
    switch (operands) {
    case 'b':
    case 'B':
        return 1;
    case 'z':
    case 'Z':
        return word;
    case 'w':
        return 2;
    case 'd':
        return 4;
    case 'q':
        return fields->has_short_address ? 4 : 8;
    case 'v':
        return fields->rex & REX_W ? 8 : word;
    default:
        return 0;
    }
}

bool x86_64_read_fields(struct str code, struct fields *fields)
{
    code = str_take(code, LONGEST_INSTRUCTION);
    struct cursor cursor = {.rest = code};
    *fields = (struct fields){.base = NO_REGISTER, .writes = '-'};
    read_opcode(&cursor, fields);
    char operands = operands_of(fields);
    if (operands == 'm' || operands == 'B' || operands == 'Z')
        read_modrm(&cursor, fields);
    unsigned size = immediate_size(fields, operands);
    if (size)
        fields->immediate = read_signed(&cursor, size);
    fields->size = (unsigned)(code.size - cursor.rest.size);
    if (fields->opcode < MAP_0F38)
        fields->writes = opcode_rows[fields->opcode / 16].writes[fields->opcode % 16];
    bool is_xop = fields->opcode == 0x8f && fields->operation != 0;
    return operands != '!' && !is_xop && !cursor.overrun;
}
