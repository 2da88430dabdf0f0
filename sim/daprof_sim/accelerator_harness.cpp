// Lets the system's harness clock an accelerator's model.

#include <cstdint>

#include "Vtop.h"

namespace {

// One cycle of a SystemBus, as in soc_harness.cpp.
struct Bus {
    uint32_t valid, address, lanes, write_data, burst, ack, read_data, error;
};

struct Model {
    VerilatedContext context;
    Vtop top{&context};
};

}  // namespace

extern "C" {

void* accelerator_new() { return new Model; }

void accelerator_delete(void* model) { delete static_cast<Model*>(model); }

// Takes this cycle's request on `registers` and answer on `memory`. Gives this cycle's answer on
// `registers`, and the next one's request on `memory`.
void accelerator_tick(void* model, Bus* registers, Bus* memory) {
    Vtop& top = static_cast<Model*>(model)->top;
    top.registers_valid = registers->valid;
    top.registers_address = registers->address;
    top.registers_lanes = registers->lanes;
    top.registers_write_data = registers->write_data;
    top.memory_ack = memory->ack;
    top.memory_read_data = memory->read_data;
    top.memory_error = memory->error;
    top.clk = 0;
    top.eval();
    registers->ack = top.registers_ack;
    registers->read_data = top.registers_read_data;
    registers->error = top.registers_error;
    top.clk = 1;
    top.eval();
    *memory = {top.memory_valid, top.memory_address, top.memory_lanes, top.memory_write_data,
               top.memory_burst};
}
}
