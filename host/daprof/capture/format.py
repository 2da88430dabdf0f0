"""The capture file.

It holds MAGIC and the version; a record of the description and one of the ELF; the link's bytes as
they came; and records of the host's writes (only with `data`), the outcome and the sources. A
record is zlib data. A leading one follows its label and a trailing one precedes it, so that damage
to the link's bytes hides neither.
"""

import struct

MAGIC = b"\x89daprof\r\n\x1a\n"
VERSION = 1
START = struct.Struct(f"<{len(MAGIC)}sB")
LABEL = struct.Struct("<8sI")  # the record's name, and its bytes in the file

DESCRIPTION = b"describe"
ELF = b"elf file"
HOST_WRITES = b"host put"
OUTCOME = b"outcome "
SOURCES = b"sources "

LARGEST_RECORD = 1 << 30  # before compression
