// Exceptions that are caught within a loop and outside one, and inlined C++ names.
volatile int sink;

namespace shapes {
template <typename T> struct Guard {
    T value;
    ~Guard() { sink += value; }
};
inline int twice(int x) { return sink = 2 * x; }
__attribute__((noinline)) void check(int x) { if (x % 3 == 2) throw x; }
__attribute__((noinline)) void check(char x) { sink = x; }
}

extern "C" __attribute__((noinline)) void catches_inside(int n) {
    for (int i = 0; i < n; i++) {
        try {
            shapes::Guard<int> guard{i};
            shapes::check(shapes::twice(i));
        } catch (int thrown) {
            sink += thrown;
        }
    }
}

extern "C" __attribute__((noinline)) void catches_outside(int n) {
    try {
        for (int i = 0; i < n; i++) shapes::check(i);
    } catch (...) {
        shapes::check('x');
    }
}

int main(int argc, char **) {
    catches_inside(4 + argc);
    catches_outside(4 + argc);
}
