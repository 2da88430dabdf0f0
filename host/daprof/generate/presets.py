"""The profilers that `daprof generate` offers."""

from daprof.errors import DaprofError
from daprof.settings import Settings, hardware_for
from daprof_hdl.config import PRESETS, Config
from daprof_hdl.ip.address_map import hardware_id


def block_config(preset: str) -> Config:
    """`small` is DAProf alone."""
    return hardware_for(preset, frozenset({"loops"}), windowed=False)


def config_with_id(hardware: int, holder: str) -> Config:
    for config in map(block_config, PRESETS):
        if hardware_id(config) == hardware:
            return config
    raise DaprofError(
        f"{holder} is for hardware {hardware:#010x}, which this daprof does not generate. "
        "Use the version named in the first line of the Verilog."
    )


def check_has_hardware(settings: Settings) -> None:
    windowed = settings.window is not None
    for preset in PRESETS:
        needed = hardware_for(preset, settings.collect, windowed=windowed)
        if block_config(preset) == settings.config != needed:
            wanted = ",".join(sorted(settings.collect)) + " in a window" * windowed
            raise DaprofError(
                f"The {preset} block lacks the hardware to collect {wanted}. "
                "Ask for less with --collect, --from and --to."
            )
