// Clocks the profiler's model. Its link takes `earned / cost` bytes for each cycle of the core.
#include <cstdint>
#include <cstring>
#include <vector>

#include "Vtop.h"

namespace {

struct OneThread : VerilatedContext {
    OneThread() { threads(1); }
};

struct Harness {
    OneThread context;
    Vtop top{&context};
    std::vector<uint8_t> bytes;
    bool lossless = true;
    uint64_t earned = 0, cost = 0, credit = 0;

    void tick(bool ready) {
        top.link_ready = ready;
        if (ready && top.link_valid) {
            bytes.push_back(top.link_payload);
            credit = credit < cost ? 0 : credit - cost;
        }
        top.clk ^= 1;
        top.eval();
    }

    void pause() {
        std::memset(top.retire.data(), 0, sizeof top.retire);
        tick(true);
    }
};

}  // namespace

extern "C" {

Harness* create(bool lossless, uint64_t earned, uint64_t cost) {
    auto* h = new Harness;
    h->lossless = lossless;
    h->earned = earned;
    h->cost = cost;
    h->top.eval();
    return h;
}

void destroy(Harness* h) { delete h; }

// Returns when the profiler is ready for the next write, which after FINISH is when all is sent.
void write_register(Harness* h, uint64_t write) {
    h->top.writes_payload = write;
    h->top.writes_valid = 1;
    h->pause();
    h->top.writes_valid = 0;
    while (!h->top.writes_ready) h->pause();
}

void feed(Harness* h, const uint8_t* cycles, size_t count) {
    for (; count; --count, cycles += sizeof h->top.retire) {
        while (h->lossless && h->top.crowded) h->pause();
        std::memcpy(h->top.retire.data(), cycles, sizeof h->top.retire);
        if (h->credit < h->cost) h->credit += h->earned;
        h->tick(h->credit >= h->cost);
    }
}

size_t pending(Harness* h) { return h->bytes.size(); }

void take(Harness* h, uint8_t* buffer) {
    std::memcpy(buffer, h->bytes.data(), h->bytes.size());
    h->bytes.clear();
}
}
