"""A vector of 16 doubles for kernels.

The coder's loops run over a dozen numbers, too few for LLVM's loop vectoriser to pay off. These
intrinsics state the vectors outright, and LLVM splits them into whatever registers the CPU has.
Rows that they read or write are float64, contiguous and padded to a multiple of `LANES`.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

LANES = 16
_MAX_TAG = 2**16 - 1
BY_VALUE = ~_MAX_TAG
BY_MAGNITUDE = BY_VALUE & (2**63 - 1)

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_WORDS = ir.VectorType(ir.IntType(64), LANES)


Vector = Any  # for annotations; only compiled code can hold one


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="sdlrepro.Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _DOUBLES)


_VECTOR = _VectorType()

# numba supplies each intrinsic's first argument, which its type hints do not say.
intrinsic: Any = extending.intrinsic


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    row = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.bitcast(builder.gep(row.data, [args[1]]), _DOUBLES.as_pointer())


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


def _broadcast(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), None)
    return _shuffle(builder, builder.insert_element(empty, scalar, cgutils.int32_t(0)), [0] * LANES)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _fold(builder: Any, vector: Any, combine: Any) -> Any:
    while (half := vector.type.count // 2) > 0:
        low = _shuffle(builder, vector, list(range(half)))
        vector = combine(builder, low, _shuffle(builder, vector, list(range(half, 2 * half))))
    return builder.extract_element(vector, cgutils.int32_t(0))


@intrinsic
def zero(_: Any) -> Any:
    """A vector of zeros."""
    return _VECTOR(), lambda *_: ir.Constant(_DOUBLES, None)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The value in every lane."""
    return _VECTOR(types.float64), lambda _, builder, __, args: _broadcast(builder, args[0])


@intrinsic
def load(_: Any, row: Any, start: Any) -> Any:
    """row[start : start + LANES], with no bounds check."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _VECTOR(row, types.intp), emit


@intrinsic
def store(_: Any, row: Any, start: Any, vector: Any) -> Any:
    """row[start : start + LANES] = vector, with no bounds check."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.none(row, types.intp, _VECTOR), emit


@intrinsic
def only_at(_: Any, lane: Any) -> Any:
    """One in this lane, if there is such a lane, and zero elsewhere."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        here = builder.icmp_signed("==", _broadcast(builder, args[0]), _WORDS(list(range(LANES))))
        return builder.select(here, _DOUBLES([1.0] * LANES), ir.Constant(_DOUBLES, None))

    return _VECTOR(types.int64), emit


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """left · right."""
    return _VECTOR(_VECTOR, _VECTOR), lambda _, builder, __, args: builder.fmul(*args)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left · right + addend, fused where the CPU can."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        product = builder.fmul(args[0], args[1], flags=["contract"])
        return builder.fadd(product, args[2], flags=["contract"])

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return _fold(builder, args[0], ir.IRBuilder.fadd)

    return types.float64(_VECTOR), emit


@intrinsic
def track_peaks(_: Any, peaks: Any, vector: Any, start: Any, kept_bits: Any) -> Any:
    """Lane by lane, the larger of `peaks` and the vector, tagged with its index start + lane.

    `kept_bits` is BY_MAGNITUDE or BY_VALUE. The tag replaces the last 16 bits of the mantissa, so
    one maximum finds value and place.
    """

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        bits = builder.and_(builder.bitcast(args[1], _WORDS), _broadcast(builder, args[3]))
        tags = builder.or_(_broadcast(builder, args[2]), _WORDS(list(range(LANES))))
        return _larger(builder, builder.bitcast(builder.or_(bits, tags), _DOUBLES), args[0])

    return _VECTOR(_VECTOR, _VECTOR, types.intp, types.int64), emit


@intrinsic
def peak_index(_: Any, peaks: Any) -> Any:
    """The index of the largest value that `track_peaks` has seen."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        word = ir.IntType(64)
        return builder.and_(builder.bitcast(_fold(builder, args[0], _larger), word), word(_MAX_TAG))

    return types.int64(_VECTOR), emit


@intrinsic
def any_opposite(_: Any, left: Any, right: Any) -> Any:
    """Whether left · right is negative in some lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        negative = builder.fcmp_ordered("<", builder.fmul(*args), ir.Constant(_DOUBLES, None))
        mask = ir.IntType(LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(negative, mask), mask(0))

    return types.boolean(_VECTOR, _VECTOR), emit
