"""Notes on the arguments of `analyze`."""

from cssam.core.notes import Kind, Level

ROWS_WITHOUT_EXPRESSION = Kind(
    "rows_without_expression",
    Level.NOTICE,
    "Left out {rows:#row} of {argument} with no expression: {rows}.",
)
