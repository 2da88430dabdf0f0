"""Reads the numbers and strings of DWARF and its kin."""


class Truncated(ValueError):
    """The data end before the value does."""


class Cursor:
    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data = data
        self.position = position

    def skip(self, size: int) -> None:
        self.position += size

    def unsigned(self, size: int) -> int:
        start = self.position
        self.position += size
        if self.position > len(self.data):
            raise Truncated
        return int.from_bytes(self.data[start : self.position], "little")

    def uleb(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            if self.position >= len(self.data):
                break
            byte = self.data[self.position]
            self.position += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise Truncated

    def sleb(self) -> int:
        start, value = self.position, self.uleb()
        sign = 1 << 7 * (self.position - start) - 1
        return (value ^ sign) - sign

    def string(self) -> str:
        """Text up to a zero byte."""
        start, end = self.position, self.data.index(0, self.position)
        self.position = end + 1
        return self.data[start:end].decode(errors="replace")

    def length(self) -> tuple[int, int]:
        """Reads a unit's initial length: gives where the unit ends and the size of its offsets."""
        length, offset_size = self.unsigned(4), 4
        if length == 0xFFFF_FFFF:
            length, offset_size = self.unsigned(8), 8
        return min(self.position + length, len(self.data)), offset_size
