"""All that is particular to ARM programs, behind `isa.Decoder`."""
