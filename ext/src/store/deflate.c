#include "store/deflate.h"

enum {
    WINDOW = 32768,
    HASH_BITS = 15,
    /* The format allows matches of 3 bytes, but those seldom save anything. */
    MIN_MATCH = 4,
    MAX_MATCH = 258,
    /* How many earlier places are tried for a match. More is slower, and gains little. */
    MAX_TRIES = 8,
    TOKENS_PER_BLOCK = 16384,

    END_OF_BLOCK = 256,
    /* The sizes of the three alphabets: bytes and lengths, distances, and the widths of codes. */
    LITERAL_SYMBOLS = 286,
    DISTANCE_SYMBOLS = 30,
    WIDTH_SYMBOLS = 19,
    MAX_WIDTH = 15,
    MAX_WIDTH_OF_WIDTH = 7,
};

/* A byte if `distance` is 0, and else the length of a copy from that far back. */
struct token {
    uint16_t value, distance;
};

/* A length or a distance as it is written: a symbol for its range, and its offset in that. */
struct ranged {
    unsigned symbol, offset, offset_width;
};

/* A Huffman code. */
struct code {
    uint32_t uses[LITERAL_SYMBOLS];
    uint16_t bits[LITERAL_SYMBOLS];
    uint8_t widths[LITERAL_SYMBOLS];
};

struct deflater {
    const unsigned char *bytes;
    size_t length;
    /* The last place with each hash, and for each place the one before it. A place is stored as its
     * offset plus 1, so that 0 is none. */
    uint32_t latest[1 << HASH_BITS], earlier[WINDOW];
    struct token tokens[TOKENS_PER_BLOCK];
    size_t token_count;

    struct buffer *out;
    uint64_t pending;
    unsigned pending_width;
};

static void put_bits(struct deflater *deflater, unsigned bits, unsigned width)
{
    deflater->pending |= (uint64_t)bits << deflater->pending_width;
    for (deflater->pending_width += width; deflater->pending_width >= 8;) {
        buffer_append_byte(deflater->out, (char)deflater->pending);
        deflater->pending >>= 8;
        deflater->pending_width -= 8;
    }
}

/* Huffman codes */

struct node {
    uint32_t weight;
    uint16_t symbol, parent;
};

static int compare_nodes(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    return a->weight != b->weight ? (a->weight > b->weight ? 1 : -1) : a->symbol - b->symbol;
}

/* Builds Huffman's tree over sorted leaves, in the room after them. Returns its height. */
static unsigned set_widths(struct code *code, struct node *nodes, unsigned leaves)
{
    unsigned root = 2 * leaves - 2, leaf = 0, branch = leaves, height = 0;
    for (unsigned parent = leaves; parent <= root; parent++) {
        nodes[parent].weight = 0;
        for (int child = 0; child < 2; child++) {
            bool is_leaf =
                leaf < leaves && (branch == parent || nodes[leaf].weight <= nodes[branch].weight);
            struct node *lightest = &nodes[is_leaf ? leaf++ : branch++];
            lightest->parent = (uint16_t)parent;
            nodes[parent].weight += lightest->weight;
        }
    }
    for (unsigned i = 0; i < leaves; i++) {
        unsigned width = 0;
        for (unsigned at = i; at != root; at = nodes[at].parent)
            width++;
        code->widths[nodes[i].symbol] = (uint8_t)width;
        height = MAX(height, width);
    }
    return height;
}

/* Numbers the symbols in the order of their widths. Codes are written highest bit first. */
static void set_bits(struct code *code, unsigned symbols)
{
    for (unsigned width = 1, next = 0; width <= MAX_WIDTH; width++, next *= 2) {
        for (unsigned symbol = 0; symbol < symbols; symbol++) {
            if (code->widths[symbol] != width)
                continue;
            for (unsigned bit = 0; bit < width; bit++)
                code->bits[symbol] = (uint16_t)(code->bits[symbol] << 1 | (next >> bit & 1));
            next++;
        }
    }
}

static void make_code(struct code *code, unsigned symbols, unsigned max_width)
{
    struct node nodes[2 * LITERAL_SYMBOLS];
    unsigned leaves = 0;
    /* A tree needs two leaves, so the first two symbols always get a code. */
    for (unsigned symbol = 0; symbol < symbols; symbol++) {
        if (code->uses[symbol] || symbol < 2)
            nodes[leaves++] = (struct node){code->uses[symbol] + 1, (uint16_t)symbol, 0};
    }
    qsort(nodes, leaves, sizeof *nodes, compare_nodes);
    /* More even weights make a lower tree. */
    while (set_widths(code, nodes, leaves) > max_width) {
        for (unsigned i = 0; i < leaves; i++)
            nodes[i].weight = (nodes[i].weight + 1) / 2;
    }
    set_bits(code, symbols);
}

static void put_symbol(struct deflater *deflater, const struct code *code, unsigned symbol)
{
    put_bits(deflater, code->bits[symbol], code->widths[symbol]);
}

/* Blocks */

/* Ranges double in size after every 2 to the power of `precision` symbols. */
static struct ranged to_range(unsigned value, unsigned precision, unsigned first_symbol)
{
    unsigned width = 31 - __builtin_clz(value | 1U << precision) - precision;
    return (struct ranged){first_symbol + (width << precision) + (value >> width),
                           value & ((1U << width) - 1), width};
}

static struct ranged literal_of(struct token token)
{
    if (token.distance == 0)
        return (struct ranged){.symbol = token.value};
    if (token.value == MAX_MATCH)
        return (struct ranged){.symbol = LITERAL_SYMBOLS - 1};
    return to_range(token.value - 3, 2, END_OF_BLOCK + 1);
}

static struct ranged distance_of(struct token token)
{
    return to_range(token.distance - 1, 1, 0);
}

static void put_ranged(struct deflater *deflater, const struct code *code, struct ranged ranged)
{
    put_symbol(deflater, code, ranged.symbol);
    put_bits(deflater, ranged.offset, ranged.offset_width);
}

/* A block starts with the widths of its two codes, which are written in a third. */
static void put_codes(struct deflater *deflater, const struct code *literals,
                      const struct code *distances)
{
    static const uint8_t order[WIDTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                 11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t widths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
    memcpy(widths, literals->widths, LITERAL_SYMBOLS);
    memcpy(widths + LITERAL_SYMBOLS, distances->widths, DISTANCE_SYMBOLS);
    struct code code = {0};
    for (size_t i = 0; i < sizeof widths; i++)
        code.uses[widths[i]]++;
    make_code(&code, WIDTH_SYMBOLS, MAX_WIDTH_OF_WIDTH);

    put_bits(deflater, LITERAL_SYMBOLS - 257, 5);
    put_bits(deflater, DISTANCE_SYMBOLS - 1, 5);
    put_bits(deflater, WIDTH_SYMBOLS - 4, 4);
    for (size_t i = 0; i < WIDTH_SYMBOLS; i++)
        put_bits(deflater, code.widths[order[i]], 3);
    for (size_t i = 0; i < sizeof widths; i++)
        put_symbol(deflater, &code, widths[i]);
}

static void put_block(struct deflater *deflater, bool is_last)
{
    enum { HAS_OWN_CODES = 2 };
    const struct token *end = deflater->tokens + deflater->token_count;
    struct code literals = {.uses[END_OF_BLOCK] = 1}, distances = {0};
    for (const struct token *token = deflater->tokens; token < end; token++) {
        literals.uses[literal_of(*token).symbol]++;
        if (token->distance)
            distances.uses[distance_of(*token).symbol]++;
    }
    make_code(&literals, LITERAL_SYMBOLS, MAX_WIDTH);
    make_code(&distances, DISTANCE_SYMBOLS, MAX_WIDTH);

    put_bits(deflater, is_last, 1);
    put_bits(deflater, HAS_OWN_CODES, 2);
    put_codes(deflater, &literals, &distances);
    for (const struct token *token = deflater->tokens; token < end; token++) {
        put_ranged(deflater, &literals, literal_of(*token));
        if (token->distance)
            put_ranged(deflater, &distances, distance_of(*token));
    }
    put_symbol(deflater, &literals, END_OF_BLOCK);
    deflater->token_count = 0;
}

/* Matches */

/* Notes the bytes at this offset, and returns the last place where they may have been. */
static uint32_t remember(struct deflater *deflater, size_t at)
{
    uint32_t word;
    if (deflater->length - at < sizeof word)
        return 0;
    memcpy(&word, deflater->bytes + at, sizeof word);
    uint32_t *latest = &deflater->latest[word * 0x9e3779b1 >> (32 - HASH_BITS)];
    uint32_t place = deflater->earlier[at % WINDOW] = *latest;
    *latest = (uint32_t)at + 1;
    return place;
}

static struct token find_token(struct deflater *deflater, size_t at)
{
    const unsigned char *here = deflater->bytes + at;
    size_t limit = MIN(deflater->length - at, MAX_MATCH), longest = MIN_MATCH - 1;
    struct token token = {.value = *here};
    uint32_t place = remember(deflater, at);
    for (int tries = 0; tries < MAX_TRIES && place && at + 1 - place < WINDOW && longest < limit;
         tries++, place = deflater->earlier[(place - 1) % WINDOW]) {
        const unsigned char *there = deflater->bytes + place - 1;
        if (there[longest] != here[longest])
            continue;
        size_t length = 0;
        while (length < limit && there[length] == here[length])
            length++;
        if (length > longest) {
            longest = length;
            token = (struct token){(uint16_t)length, (uint16_t)(here - there)};
        }
    }
    return token;
}

void deflate_bytes(struct buffer *out, const char *bytes, size_t length)
{
    struct deflater *deflater = pecalloc(1, sizeof *deflater, true);
    deflater->bytes = (const unsigned char *)bytes;
    deflater->length = length;
    deflater->out = out;
    for (size_t at = 0; at < length;) {
        if (deflater->token_count == TOKENS_PER_BLOCK)
            put_block(deflater, false);
        struct token token = find_token(deflater, at);
        deflater->tokens[deflater->token_count++] = token;
        for (size_t end = at + (token.distance ? token.value : 1); ++at < end;)
            remember(deflater, at);
    }
    put_block(deflater, true);
    put_bits(deflater, 0, 7); /* fills the last byte */
    pefree(deflater, true);
}
