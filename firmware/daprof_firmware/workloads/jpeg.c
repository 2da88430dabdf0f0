/* Baseline JPEG's steps on a grey picture, with Huffman codes made for it. The coefficients must
   come back exactly, and the picture nearly. */
#include "picture.h"

#define WIDTH 32
#define HEIGHT 24
#define BLOCKS (WIDTH * HEIGHT / 64)
#define END_OF_BLOCK 0x00
#define SIXTEEN_ZEROS 0xf0
#define MAX_CODE 24

/* cos(k pi / 16) times 2048 */
static const int16_t COSINES[9] = {2048, 2009, 1892, 1703, 1448, 1138, 784, 400, 0};

static int16_t basis[8][8], transposed[8][8];
static uint8_t zigzag[64], steps[64];
static uint16_t reciprocals[64];

/* A symbol holds a run of zeros and the size of the value after it. */
static struct token {
    uint8_t symbol;
    int16_t value;
} tokens[64 * BLOCKS];
static int token_count;

static uint32_t codes[256];
static uint8_t lengths[256], by_code[256];
static int of_length[MAX_CODE + 1];

static uint8_t stream[2 * WIDTH * HEIGHT];
static int bit_position;

STAGE void make_tables(void)
{
    for (int u = 0; u < 8; u++)
        for (int x = 0; x < 8; x++) {
            int angle = (2 * x + 1) * u % 32, folded = angle > 16 ? 32 - angle : angle;
            int cosine = folded > 8 ? -COSINES[16 - folded] : COSINES[folded];
            basis[u][x] = transposed[x][u] = u ? cosine : COSINES[4];
        }
    for (int sum = 0, at = 0; sum < 15; sum++)
        for (int i = 0; i <= sum; i++)
            if (i < 8 && sum - i < 8) {
                zigzag[at] = sum & 1 ? 8 * i + sum - i : 8 * (sum - i) + i;
                steps[at] = 6 + 3 * sum;
                reciprocals[at] = 65536 / steps[at];
                at++;
            }
}

/* With `basis` this is the DCT, and with `transposed` its inverse. */
STAGE void transform(int *block, int16_t matrix[8][8])
{
    int turned[64];
    for (int pass = 0; pass < 2; pass++) {
        int *from = pass ? turned : block, *to = pass ? block : turned, shift = pass ? 14 : 10;
        for (int row = 0; row < 8; row++)
            for (int u = 0; u < 8; u++) {
                int sum = 1 << (shift - 1);
                for (int x = 0; x < 8; x++)
                    sum += from[8 * row + x] * matrix[u][x];
                to[8 * u + row] = sum >> shift;
            }
    }
}

static int pixel_at(int block, int i)
{
    return (block / (WIDTH / 8) * 8 + i / 8) * WIDTH + block % (WIDTH / 8) * 8 + i % 8;
}

STAGE void quantize(const int *block, int16_t *levels)
{
    for (int i = 0; i < 64; i++) {
        int value = block[zigzag[i]], level = (abs(value) * reciprocals[i] + 32768) >> 16;
        levels[i] = value < 0 ? -level : level;
    }
}

STAGE void tokenize(const int16_t *levels)
{
    int run = 0;
    for (int i = 0; i < 64; i++) {
        if (!levels[i]) {
            run++;
            continue;
        }
        for (; run > 15; run -= 16)
            tokens[token_count++] = (struct token){SIXTEEN_ZEROS, 0};
        int size = 0;
        for (int rest = abs(levels[i]); rest; rest >>= 1)
            size++;
        tokens[token_count++] = (struct token){run << 4 | size, levels[i]};
        run = 0;
    }
    if (run)
        tokens[token_count++] = (struct token){END_OF_BLOCK, 0};
}

static int lightest(const int *weights, const int *parents, int nodes)
{
    int best = -1;
    for (int node = 0; node < nodes; node++)
        if (!parents[node] && (best < 0 || weights[node] < weights[best]))
            best = node;
    return best;
}

/* Builds Huffman's tree, and gives canonical codes of the same lengths. */
STAGE void make_codes(void)
{
    static int counts[256], weights[512], parents[512];
    uint8_t symbols[256];
    int leaves = 0;
    memset(counts, 0, sizeof counts);
    for (int i = 0; i < token_count; i++)
        counts[tokens[i].symbol]++;
    for (int symbol = 0; symbol < 256; symbol++)
        if (counts[symbol]) {
            symbols[leaves] = symbol;
            weights[leaves++] = counts[symbol];
        }
    memset(parents, 0, 2 * leaves * sizeof *parents);
    for (int node = leaves; node < 2 * leaves - 1; node++) {
        weights[node] = 0;
        for (int side = 0; side < 2; side++) {
            int child = lightest(weights, parents, node);
            parents[child] = node;
            weights[node] += weights[child];
        }
    }
    for (int leaf = 0; leaf < leaves; leaf++) {
        lengths[symbols[leaf]] = 0;
        for (int node = leaf; parents[node]; node = parents[node])
            lengths[symbols[leaf]]++;
    }
    for (int length = 1, code = 0, rank = 0; rank < leaves; length++, code <<= 1) {
        of_length[length] = 0;
        for (int leaf = 0; leaf < leaves; leaf++)
            if (lengths[symbols[leaf]] == length) {
                codes[by_code[rank++] = symbols[leaf]] = code++;
                of_length[length]++;
            }
    }
}

STAGE void put_bits(uint32_t bits, int count)
{
    for (; count--; bit_position++)
        stream[bit_position >> 3] |= (bits >> count & 1) << (~bit_position & 7);
}

static int get_bit(void)
{
    int at = bit_position++;
    return stream[at >> 3] >> (~at & 7) & 1;
}

STAGE void write_stream(void)
{
    memset(stream, 0, sizeof stream);
    bit_position = 0;
    for (const struct token *token = tokens; token < tokens + token_count; token++) {
        put_bits(codes[token->symbol], lengths[token->symbol]);
        put_bits(token->value - (token->value < 0), token->symbol & 15);
    }
}

STAGE int read_symbol(void)
{
    for (int length = 1, offset = 0, rank = 0; length <= MAX_CODE; length++) {
        offset = 2 * offset + get_bit();
        if (offset < of_length[length])
            return by_code[rank + offset];
        offset -= of_length[length];
        rank += of_length[length];
    }
    check_failed("a known code", __LINE__);
}

STAGE void read_block(int16_t *levels)
{
    memset(levels, 0, 64 * sizeof *levels);
    for (int i = 0, symbol; i < 64 && (symbol = read_symbol()) != END_OF_BLOCK; i++) {
        int size = symbol & 15, bits = 0;
        for (int bit = 0; bit < size; bit++)
            bits = 2 * bits + get_bit();
        i += symbol >> 4;
        levels[i] = size && !(bits >> (size - 1)) ? bits + 1 - (1 << size) : bits;
    }
}

STAGE void compress(const uint8_t *picture, int16_t levels[BLOCKS][64])
{
    int block[64];
    token_count = 0;
    for (int number = 0; number < BLOCKS; number++) {
        for (int i = 0; i < 64; i++)
            block[i] = picture[pixel_at(number, i)] - 128;
        transform(block, basis);
        quantize(block, levels[number]);
        tokenize(levels[number]);
    }
    make_codes();
    write_stream();
}

/* Returns the sum of the squared errors. */
STAGE int expand_and_compare(const uint8_t *picture, int16_t expected[BLOCKS][64])
{
    int block[64], errors = 0;
    int16_t levels[64];
    bit_position = 0;
    for (int number = 0; number < BLOCKS; number++) {
        read_block(levels);
        CHECK(!memcmp(levels, expected[number], sizeof levels));
        for (int i = 0; i < 64; i++)
            block[zigzag[i]] = levels[i] * steps[i];
        transform(block, transposed);
        for (int i = 0; i < 64; i++) {
            int error = clamp(block[i] + 128, 0, 255) - picture[pixel_at(number, i)];
            errors += error * error;
        }
    }
    return errors;
}

int main(int argc, char **argv)
{
    static uint8_t picture[WIDTH * HEIGHT];
    static int16_t levels[BLOCKS][64];
    int pictures = begin(argc, argv, 14);
    make_tables();
    while (pictures--) {
        draw_scene(picture, WIDTH, HEIGHT, random_box(WIDTH, HEIGHT));
        compress(picture, levels);
        CHECK(bit_position < 4 * WIDTH * HEIGHT);
        record(bit_position);
        CHECK(expand_and_compare(picture, levels) < 64 * WIDTH * HEIGHT); /* above 30 dB */
    }
    return finish("jpeg");
}
