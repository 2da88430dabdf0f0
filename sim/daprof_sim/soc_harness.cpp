// Clocks the system's model, and plays the memory and the stub peripherals on its bus.

#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

#include "Vtop.h"

namespace {

constexpr uint32_t LINE_BYTES = 32;

// A region, or a stub if it has no bytes.
struct Device {
    uint64_t base, size;
    uint32_t wait_states, burst_wait_states;
    bool cached, writable;
    uint8_t* bytes;
    std::vector<uint32_t> values;
    size_t turn;

    bool holds(uint64_t address) const { return address - base < size; }
};

struct Command {
    uint32_t number, lanes, value;
};

struct Soc {
    VerilatedContext context;
    Vtop top{&context};
    std::vector<Device> devices;  // the first that holds an address answers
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
            uint8_t* word = device.bytes + ((address & ~3u) - device.base);
            for (int lane = 0; lane < 4; ++lane)
                if (lanes >> lane & 1) word[lane] = top.memory_write_data >> 8 * lane;
            std::memcpy(&top.memory_read_data, word, 4);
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
            const uint32_t due =
                top.memory_burst ? addressed->burst_wait_states : addressed->wait_states;
            if (!top.memory_host && waited++ < due) return;
            answer(*addressed);
        }
        top.memory_ack = 1;
        waited = 0;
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
