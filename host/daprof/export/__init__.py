"""A capture in the formats of other tools. Each format's module has `write(source, file)`."""
