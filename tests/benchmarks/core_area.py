"""What the core and the system around it use of an ECP5."""

from daprof.sizing.area import ecp5_use
from daprof_hdl.arm9.core import Core
from daprof_hdl.arm9.cp15 import cache_type
from daprof_hdl.soc.system import System


def main():
    print("core  ", ecp5_use(Core(cache_type=cache_type(16384, 16384))))
    print("system", ecp5_use(System()))


if __name__ == "__main__":
    main()
