// Clocks the system's model, and plays the memory and the stub peripherals on its bus.
// Accelerators are models of their own, which it clocks in step.

#include <cstdint>
#include <cstring>
#include <deque>
#include <list>
#include <string>
#include <vector>

#include "Vtop.h"

namespace {

constexpr uint32_t LINE_BYTES = 32;

// One cycle of a SystemBus, as in accelerator_harness.cpp.
struct Bus {
    uint32_t valid, address, lanes, write_data, burst, ack, read_data, error;
};

struct Accelerator {
    uint64_t base;
    void* model;
    void (*tick)(void* model, Bus* registers, Bus* memory);
    Bus memory;
    uint32_t waited;
};

// A region, a stub if it has values, or else an accelerator's registers.
struct Device {
    uint64_t base, size;
    uint32_t wait_states, burst_wait_states;
    bool cached, writable;
    uint8_t* bytes;
    std::vector<uint32_t> values;
    size_t turn;
    Accelerator* accelerator;

    bool holds(uint64_t address) const { return address - base < size; }

    uint32_t wait_states_before(bool burst) const { return burst ? burst_wait_states : wait_states; }

    uint32_t access(uint32_t address, uint32_t lanes, uint32_t data) {
        uint8_t* word = bytes + ((address & ~3u) - base);
        for (int lane = 0; lane < 4; ++lane)
            if (lanes >> lane & 1) word[lane] = data >> 8 * lane;
        std::memcpy(&data, word, 4);
        return data;
    }
};

struct Command {
    uint32_t number, lanes, value;
};

struct Soc {
    VerilatedContext context;
    Vtop top{&context};
    std::vector<Device> devices;  // the first that holds an address answers
    std::list<Accelerator> accelerators;
    Device* addressed = nullptr;
    uint32_t waited = 0;
    std::deque<Command> commands;
    bool commanding = false;
    std::string console;

    Device* find(uint32_t address) {
        for (Device& device : devices)
            if (device.holds(address)) return &device;
        return nullptr;
    }

    // Whether `region` alone answers for all of the line.
    bool owns_line(const Device& region, uint32_t address) const {
        const uint64_t line = address & -LINE_BYTES;
        for (const Device* other = devices.data(); other != &region; ++other)
            if (other->base < line + LINE_BYTES && line < other->base + other->size) return false;
        return region.holds(line) && region.holds(line + LINE_BYTES - 1);
    }

    void answer(Device& device) {
        const uint32_t address = top.memory_address, lanes = top.memory_lanes;
        top.memory_writable = device.writable;
        top.memory_error = lanes && !device.writable && !top.memory_host;
        top.memory_cacheable = device.cached && owns_line(device, address);
        if (top.memory_error) return;
        if (device.bytes) {
            top.memory_read_data = device.access(address, lanes, top.memory_write_data);
        } else if (!lanes) {
            const uint32_t value = device.values[device.turn++ % device.values.size()];
            top.memory_read_data = value << 8 * (address & 3);
        }
    }

    void serve_bus() {
        top.memory_ack = 0;
        if (!top.memory_valid) return;
        if (!waited) addressed = find(top.memory_address);
        if (!addressed) {
            top.memory_error = 1;
        } else {
            if (addressed->accelerator) return;
            const uint32_t due = addressed->wait_states_before(top.memory_burst);
            if (!top.memory_host && waited++ < due) return;
            answer(*addressed);
        }
        top.memory_ack = 1;
        waited = 0;
    }

    // Its own port to memory, which yields while the core is at any memory.
    void serve_port(Accelerator& accelerator, bool yields) {
        Bus& bus = accelerator.memory;
        bus.ack = 0;
        if (!bus.valid || yields) return;
        Device* region = find(bus.address);
        bus.error = !region || !region->bytes || (bus.lanes && !region->writable);
        if (!bus.error) {
            if (accelerator.waited++ < region->wait_states_before(bus.burst)) return;
            bus.read_data = region->access(bus.address, bus.lanes, bus.write_data);
        }
        bus.ack = 1;
        accelerator.waited = 0;
    }

    // It stands still while the core is halted, as the timer does.
    void clock(Accelerator& accelerator) {
        const Device* device = top.memory_valid ? addressed : nullptr;
        const bool chosen = device && device->accelerator == &accelerator;
        if (!chosen && !top.core_bus_executed_active) return;
        serve_port(accelerator, device && device->bytes);
        const uint32_t offset = top.memory_address - accelerator.base;
        Bus registers{chosen, offset, top.memory_lanes, top.memory_write_data};
        accelerator.tick(accelerator.model, &registers, &accelerator.memory);
        if (!chosen) return;
        top.memory_ack = registers.ack;
        top.memory_read_data = registers.read_data;
        top.memory_error = registers.error;
        top.memory_cacheable = 0;
    }

    void send_command() {
        top.debug_valid = !commanding;
        top.debug_register = commands.front().number;
        top.debug_lanes = commands.front().lanes;
        top.debug_write_data = commands.front().value;
        commanding = true;
    }

    void finish_commands() {
        while (!commands.empty()) tick();
    }

    void tick() {
        serve_bus();
        for (Accelerator& accelerator : accelerators) clock(accelerator);
        if (!commands.empty()) send_command();
        if (top.console_valid) console += char(top.console_payload);
        top.clk = 0;
        top.eval();
        top.clk = 1;
        top.eval();
        if (top.debug_done) {
            commands.pop_front();
            commanding = false;
        }
    }
};

}  // namespace

extern "C" {

Soc* soc_new(uint32_t peripheral_base) {
    Soc* soc = new Soc;
    soc->top.peripheral_base = peripheral_base;
    soc->top.console_ready = 1;
    soc->top.eval();
    return soc;
}

void soc_delete(Soc* soc) { delete soc; }

void soc_add_stub(Soc* soc, uint64_t base, uint64_t size, uint32_t wait_states,
                  const uint32_t* values, size_t count) {
    soc->devices.push_back(
        {base, size, wait_states, 0, false, true, nullptr, {values, values + count}, 0});
}

void soc_add_region(Soc* soc, uint64_t base, uint64_t size, uint32_t wait_states,
                    uint32_t burst_wait_states, bool cached, bool writable, uint8_t* bytes) {
    soc->devices.push_back(
        {base, size, wait_states, burst_wait_states, cached, writable, bytes, {}, 0});
}

void soc_add_accelerator(Soc* soc, uint64_t base, uint64_t size, void* model,
                         void (*tick)(void*, Bus*, Bus*)) {
    soc->accelerators.push_back({base, model, tick, {}, 0});
    soc->devices.push_back({base, size, 0, 0, false, true, nullptr, {}, 0, &soc->accelerators.back()});
}

// A command to the debug unit. The core must be halted, or its cycles would be lost.
uint32_t soc_debug(Soc* soc, uint32_t number, uint32_t lanes, uint32_t value) {
    soc->commands.push_back({number, lanes, value});
    soc->finish_commands();
    return soc->top.debug_read_data;
}

void soc_debug_words(Soc* soc, uint32_t number, const uint8_t* lanes, const uint32_t* values,
                     size_t count) {
    for (size_t i = 0; i < count; ++i) soc_debug(soc, number, lanes[i], values[i]);
}

// A write to the debug unit, which is carried out while the core runs.
void soc_post(Soc* soc, uint32_t number, uint32_t value) {
    soc->commands.push_back({number, 0xF, value});
}

uint32_t soc_reason(Soc* soc) { return soc->top.reason; }

// Runs until `limit` active cycles are in `cycles`, or a halt. `commits` may be null.
size_t soc_run(Soc* soc, uint32_t* cycles, uint64_t* commits, size_t limit) {
    Vtop& top = soc->top;
    size_t count = 0;
    while (count < limit && !top.reason) {
        const bool active = top.core_bus_executed_active;
        if (commits) {
            commits[3 * count] = top.core_bus_executed_status;
            commits[3 * count + 1] = top.core_bus_executed_early;
            commits[3 * count + 2] = top.core_bus_executed_late;
        }
        soc->tick();
        std::memcpy(cycles + count * sizeof top.retire / 4, &top.retire, sizeof top.retire);
        count += active;
    }
    return count;
}

void soc_tick(Soc* soc) { soc->tick(); }

// Moves up to `limit` of the console's bytes to `bytes`.
size_t soc_console(Soc* soc, char* bytes, size_t limit) {
    const size_t count = soc->console.copy(bytes, limit);
    soc->console.erase(0, count);
    return count;
}
}
