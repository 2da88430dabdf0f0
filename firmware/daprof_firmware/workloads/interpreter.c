/* Compiles scripts by recursive descent and runs them on a stack machine. Each result must equal
   that of the same algorithm in C. Variables are the letters a to z; the input is n. */
#include "workload.h"

enum opcode {
    PUSH, LOAD, STORE, LOAD_AT, STORE_AT, JUMP, JUMP_IF_ZERO, HALT,
    EQUAL, LESS, AND, ADD, SUBTRACT, MULTIPLY, SHIFT_RIGHT,
};

/* `?` is if, with an optional `:` for else; `@` is while; `[i]` is a cell of memory. */
static const char COLLATZ[] = "r=0; @ 1<n { ? n&1 { n=3*n+1; } : { n=n>1; } r=r+1; }";
static const char SIEVE[] = "i=0; @ i<n { [i]=0; i=i+1; } r=0; i=2;"
                            "@ i<n { ? [i]=0 { r=r+1; j=i*i; @ j<n { [j]=1; j=j+i; } } i=i+1; }";
static const char DIVISOR[] = "r=840; @ (r=n)=0 { ? r<n { n=n-r; } : { r=r-n; } }";

static const char *source;
static int16_t code[256];
static int length;

static bool accept(char token)
{
    while (*source == ' ')
        source++;
    return *source == token && source++;
}

static int emit(int word)
{
    CHECK(length < COUNT(code));
    code[length] = word;
    return length++;
}

static void expression(int level);

STAGE void operand(void)
{
    if (accept('(')) {
        expression(0);
        CHECK(accept(')'));
    } else if (accept('[')) {
        expression(0);
        CHECK(accept(']'));
        emit(LOAD_AT);
    } else if (*source >= 'a' && *source <= 'z') {
        emit(LOAD);
        emit(*source++ - 'a');
    } else {
        int value = 0;
        while (*source >= '0' && *source <= '9')
            value = 10 * value + *source++ - '0';
        emit(PUSH);
        emit(value);
    }
}

/* Operators from the loosest to the tightest, in the order of their opcodes. */
STAGE void expression(int level)
{
    static const char OPERATORS[] = "=<&+-*>";
    if (!OPERATORS[level]) {
        operand();
        return;
    }
    expression(level + 1);
    while (accept(OPERATORS[level])) {
        expression(level + 1);
        emit(EQUAL + level);
    }
}

static void statement(void);

static void block(void)
{
    CHECK(accept('{'));
    while (!accept('}'))
        statement();
}

static int emit_jump(enum opcode opcode, int target)
{
    emit(opcode);
    return emit(target);
}

STAGE void statement(void)
{
    int start = length;
    bool loop = accept('@');
    if (loop || accept('?')) {
        expression(0);
        int skip = emit_jump(JUMP_IF_ZERO, 0);
        block();
        if (loop) {
            emit_jump(JUMP, start);
        } else if (accept(':')) {
            int end = emit_jump(JUMP, 0);
            code[skip] = length;
            block();
            skip = end;
        }
        code[skip] = length;
        return;
    }
    int variable = accept('[') ? -1 : *source++ - 'a';
    if (variable < 0) {
        expression(0);
        CHECK(accept(']'));
    }
    CHECK(accept('='));
    expression(0);
    CHECK(accept(';'));
    emit(variable < 0 ? STORE_AT : STORE);
    if (variable >= 0)
        emit(variable);
}

STAGE void compile(const char *script)
{
    for (source = script, length = 0; *source;)
        statement();
    emit(HALT);
}

STAGE int execute(int input)
{
    static int memory[256], variables[26], stack[16];
    int *top = stack;
    variables['n' - 'a'] = input;
    for (const int16_t *next = code;;) {
        switch (*next++) {
        case PUSH: *++top = *next++; break;
        case LOAD: *++top = variables[*next++]; break;
        case STORE: variables[*next++] = *top--; break;
        case LOAD_AT: *top = memory[*top & 255]; break;
        case STORE_AT: memory[top[-1] & 255] = top[0], top -= 2; break;
        case JUMP: next = code + *next; break;
        case JUMP_IF_ZERO: next = *top-- ? next + 1 : code + *next; break;
        case EQUAL: top--, *top = top[0] == top[1]; break;
        case LESS: top--, *top = top[0] < top[1]; break;
        case AND: top--, *top &= top[1]; break;
        case ADD: top--, *top += top[1]; break;
        case SUBTRACT: top--, *top -= top[1]; break;
        case MULTIPLY: top--, *top *= top[1]; break;
        case SHIFT_RIGHT: top--, *top >>= top[1]; break;
        default: return variables['r' - 'a'];
        }
    }
}

STAGE int collatz_steps(int n)
{
    int steps = 0;
    for (; n > 1; steps++)
        n = n & 1 ? 3 * n + 1 : n / 2;
    return steps;
}

STAGE int primes_below(int n)
{
    int count = n > 2;
    for (int candidate = 3; candidate < n; candidate += 2) {
        int divisor = 3;
        while (divisor * divisor <= candidate && candidate % divisor)
            divisor += 2;
        count += divisor * divisor > candidate;
    }
    return count;
}

STAGE int divisor_with_840(int n)
{
    int a = 840;
    for (int rest; n; a = n, n = rest)
        rest = a % n;
    return a;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *script;
        int (*native)(int);
    } JOBS[] = {{COLLATZ, collatz_steps}, {SIEVE, primes_below}, {DIVISOR, divisor_with_840}};
    for (int rounds = begin(argc, argv, 30); rounds--;)
        for (int job = 0; job < COUNT(JOBS); job++) {
            int input = 40 + random_below(120);
            compile(JOBS[job].script);
            int result = execute(input);
            CHECK(result == JOBS[job].native(input));
            record(result);
        }
    return finish("interpreter");
}
