"""What to say of slips with shapes that any exercise can make."""

SQUEEZED = (
    "An axis of size 1 is lost, as when `squeeze()` is called with no axis: it removes every such axis."
)
VIEWED = (
    "`view` only works where the numbers already lie in memory in the order wanted. "
    "Here they do not: the tensor is not contiguous."
)
STRIDES_ASSUMED = (
    "You read the numbers as if they lay in memory in the order of the axes, as `as_strided` does with "
    "strides worked out from the sizes. This input is not contiguous: it has strides of its own."
)
FLOAT_SIZE = "A size that you work out is a float. In Python `/` gives one even when the division is exact."
