"""A vector of 16 numbers for kernels, in float64 or float32.

The coder's loops run over a dozen numbers, too few for LLVM's loop vectoriser to pay off. These
intrinsics state the vectors outright, and LLVM splits them into whatever registers the CPU has.
Rows that they read or write are contiguous and padded to a multiple of `LANES`. Like numba's own
indexing, they check bounds only if they are compiled under NUMBA_BOUNDSCHECK=1.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

LANES = 16
_MAX_TAG = 2**13 - 1  # the last index among values.MAX_ATOMS
FIRST_TAG = _MAX_TAG
BY_VALUE = ~_MAX_TAG
BY_MAGNITUDE = BY_VALUE & (2**63 - 1)  # for float64

Vector = Any  # for annotations; only compiled code can hold one


class _VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"sdlrepro.Vector({dtype})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        element = manager.lookup(numba_type.dtype).get_value_type()
        super().__init__(manager, numba_type, ir.VectorType(element, LANES))


# numba supplies each intrinsic's first argument, which its type hints do not say.
intrinsic: Any = extending.intrinsic


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    row = context.make_array(signature.args[0])(context, builder, args[0])
    if context.enable_boundscheck:
        for index in (args[1], builder.add(args[1], args[1].type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, index, row.nitems)
    vector = context.get_value_type(_VectorType(signature.args[0].dtype))
    return builder.bitcast(builder.gep(row.data, [args[1]]), vector.as_pointer())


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
def zero(_: Any, row: Any) -> Any:
    """A vector of zeros, in the precision of this array."""

    def emit(context: Any, _: Any, signature: Any, __: Any) -> Any:
        return context.get_constant_null(signature.return_type)

    return _VectorType(row.dtype)(row), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The value in every lane."""
    return _VectorType(value)(value), lambda _, builder, __, args: _broadcast(builder, args[0])


@intrinsic
def only_at(_: Any, lane: Any, row: Any) -> Any:
    """One in this lane, if there is such a lane, and zero elsewhere, in the array's precision."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, vector = ir.IntType(row.dtype.bitwidth), context.get_value_type(signature.return_type)
        lanes = ir.VectorType(word, LANES)(list(range(LANES)))
        here = builder.icmp_signed("==", _broadcast(builder, builder.trunc(args[0], word)), lanes)
        return builder.select(here, vector([1.0] * LANES), vector(None))

    return _VectorType(row.dtype)(types.int64, row), emit


@intrinsic
def load(_: Any, row: Any, start: Any) -> Any:
    """row[start : start + LANES]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _VectorType(row.dtype)(row, types.intp), emit


@intrinsic
def store(_: Any, row: Any, start: Any, vector: Any) -> Any:
    """row[start : start + LANES] = vector."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.none(row, types.intp, _VectorType(row.dtype)), emit


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    """left + right."""
    return left(left, left), lambda _, builder, __, args: builder.fadd(*args)


@intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """left · right."""
    return left(left, left), lambda _, builder, __, args: builder.fmul(*args)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left · right + addend, fused where the CPU can."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        product = builder.fmul(args[0], args[1], flags=["contract"])
        return builder.fadd(product, args[2], flags=["contract"])

    return left(left, left, left), emit


@intrinsic
def larger(_: Any, left: Any, right: Any) -> Any:
    """Lane by lane, the larger of the two."""
    return left(left, left), lambda _, builder, __, args: _larger(builder, *args)


@intrinsic
def exceeds(_: Any, left: Any, right: Any) -> Any:
    """One in the lanes where left > right, and zero elsewhere."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        vector = args[0].type
        return builder.select(builder.fcmp_ordered(">", *args), vector([1.0] * LANES), vector(None))

    return left(left, left), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return _fold(builder, args[0], ir.IRBuilder.fadd)

    return vector.dtype(vector), emit


@intrinsic
def track_peaks(_: Any, peaks: Any, vector: Any, start: Any, kept_bits: Any) -> Any:
    """Lane by lane, the larger of `peaks` and the vector, tagged with its index start + lane.

    `kept_bits` is BY_VALUE or BY_MAGNITUDE. The tag replaces the last 13 bits of the mantissa, so
    one maximum finds value and place.
    """

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        words = ir.VectorType(ir.IntType(vector.dtype.bitwidth), LANES)
        first, kept = (_broadcast(builder, builder.trunc(arg, words.element)) for arg in args[2:])
        bits = builder.and_(builder.bitcast(args[1], words), kept)
        tags = builder.or_(first, words(list(range(LANES))))
        return _larger(builder, builder.bitcast(builder.or_(bits, tags), args[1].type), args[0])

    return vector(vector, vector, types.int64, types.int64), emit


@intrinsic
def peak(_: Any, peaks: Any) -> Any:
    """The index of the largest value that `track_peaks` has seen, and nearly that value."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, value = ir.IntType(peaks.dtype.bitwidth), _fold(builder, args[0], _larger)
        tag = builder.and_(builder.bitcast(value, word), word(_MAX_TAG))
        found = [builder.zext(tag, ir.IntType(64)), value]
        return context.make_tuple(builder, signature.return_type, found)

    return types.Tuple([types.int64, peaks.dtype])(peaks), emit


@intrinsic
def track_first_peaks(_: Any, peaks: Any, vector: Any, start: Any) -> Any:
    """`track_peaks` by magnitude, in float64. Tags count down from FIRST_TAG, so the first wins."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), LANES)
        places = builder.or_(_broadcast(builder, args[2]), words(list(range(LANES))))
        bits = builder.and_(builder.bitcast(args[1], words), words([BY_MAGNITUDE] * LANES))
        tagged = builder.or_(bits, builder.xor(places, words([FIRST_TAG] * LANES)))
        return _larger(builder, builder.bitcast(tagged, args[1].type), args[0])

    return vector(vector, vector, types.int64), emit


@intrinsic
def any_negative(_: Any, vector: Any) -> Any:
    """Whether some lane is below zero."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        negative, mask = builder.fcmp_ordered("<", args[0], args[0].type(None)), ir.IntType(LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(negative, mask), mask(0))

    return types.boolean(vector), emit
