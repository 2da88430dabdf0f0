"""Reads the numbers and strings of DWARF and its kin."""


class Truncated(ValueError):
    """The data end before the value does."""


class Cursor:
    def __init__(self, data: bytes | memoryview, position: int = 0) -> None:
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
