import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mdltable.codes.clusters.mixture.coder import (
    LARGEST,
    Tape,
    box_curve,
    code_number,
    code_symbol,
    student_curve,
    symbol_bounds,
)
from mdltable.codes.clusters.mixture.tables import code_table

whole = st.integers(-30, 30) | st.integers(1 - LARGEST, LARGEST - 1)
numbers = st.tuples(whole, st.floats(-20, 20) | st.floats(-1e18, 1e18), st.floats(1e-6, 1e17))


def run(tape, curve, items):
    return [code_number(tape.registers, tape.data, curve, *item) for item in items]


@given(st.lists(numbers, max_size=60), st.sampled_from([0, 3, 400]))
def test_any_number_comes_back_in_the_bits_measured(items, dof):
    curve = student_curve(dof) if dof else box_curve()
    run(tape := Tape.writing(len(items)), curve, items)
    data = tape.finish()
    blind = [(0, mean, scale) for _, mean, scale in items]
    assert [got for got, _ in run(Tape.reading(data), curve, blind)] == [n for n, _, _ in items]
    bits = sum(cost for _, cost in run(Tape.measuring(), curve, items))
    assert bits - 1 <= 8 * len(data) <= bits + 9


@pytest.mark.parametrize("dof", [2, 5, 40])
@pytest.mark.parametrize("scale", [0.4, 3.0, 900.0])
def test_bits_are_those_of_scipys_student(dof, scale):
    levels = np.rint(np.linspace(-3, 3, 13) * scale).astype(int)
    curve = stats.t(dof, 0.3, scale)
    expected = -np.log2(curve.cdf(levels + 0.5) - curve.cdf(levels - 0.5))
    coded = run(Tape.measuring(), student_curve(dof), [(level, 0.3, scale) for level in levels])
    assert [bits for _, bits in coded] == pytest.approx(expected, abs=0.15)


def test_symbols_come_back_even_if_never_counted():
    bounds, symbols = symbol_bounds(np.array([10**12, 0, 7])), [0, 1, 2, 1, 0, 0, 2] * 200
    tape = Tape.writing(len(symbols))
    for symbol in symbols:
        code_symbol(tape.registers, tape.data, bounds, symbol)
    tape = Tape.reading(tape.finish())
    assert [code_symbol(tape.registers, tape.data, bounds, 0)[0] for _ in symbols] == symbols


def test_a_table_comes_back_and_alike_rows_get_cheaper():
    rng = np.random.default_rng(0)
    table = rng.integers(-500, 500, 20) + rng.integers(-2, 3, (60, 20))
    code_table(tape := Tape.writing(table.size), table)
    code_table(Tape.reading(tape.finish()), read := np.zeros_like(table))
    assert (read == table).all()
    bits = code_table(Tape.measuring(), table)
    assert bits[-1] < 0.7 * bits[0]
