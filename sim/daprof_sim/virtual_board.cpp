// Clocks a board's top level, and plays the UART at the other end of its two pins.

#include <cstdint>
#include <deque>

#include "Vtop.h"

namespace {

constexpr int FRAME_BITS = 10;

struct Board {
    VerilatedContext context;
    Vtop top{&context};
    std::deque<uint8_t> waiting;
    // How far each direction is into its frame, in bits. It is idle from FRAME_BITS on.
    double sending = FRAME_BITS, receiving = FRAME_BITS;
    uint32_t frame_out = 0, frame_in = 0, sampled = 0;

    void drive(double bits_per_cycle) {
        if (sending < FRAME_BITS) sending += bits_per_cycle;
        if (sending >= FRAME_BITS && !waiting.empty()) {
            sending -= FRAME_BITS;
            frame_out = 1 << 9 | waiting.front() << 1;
            waiting.pop_front();
        }
        top.rx = sending >= FRAME_BITS || frame_out >> int(sending) & 1;
    }

    // Whether `frame_in` has become whole.
    bool sample(double bits_per_cycle) {
        if (receiving >= FRAME_BITS) {
            if (top.tx) return false;
            receiving = frame_in = sampled = 0;
        }
        receiving += bits_per_cycle;
        if (receiving < sampled + 0.5) return false;
        frame_in |= top.tx << sampled++;
        if (sampled < FRAME_BITS) return false;
        receiving = FRAME_BITS;
        return true;
    }
};

}  // namespace

extern "C" {

Board* board_new() {
    Board* board = new Board;
    board->top.rx = 1;
    board->top.eval();
    return board;
}

void board_delete(Board* board) { delete board; }

void board_send(Board* board, const uint8_t* bytes, size_t count) {
    board->waiting.insert(board->waiting.end(), bytes, bytes + count);
}

// Returns how many bytes came from the board. `bytes` has room for one in each cycle.
size_t board_run(Board* board, size_t cycles, double bits_per_cycle, bool reset, uint8_t* bytes) {
    Vtop& top = board->top;
    size_t count = 0;
    top.reset = reset;
    while (cycles--) {
        board->drive(bits_per_cycle);
        top.clk = 0;
        top.eval();
        top.clk = 1;
        top.eval();
        if (board->sample(bits_per_cycle)) bytes[count++] = board->frame_in >> 1;
    }
    return count;
}
}
