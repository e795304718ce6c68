from typing import Annotated

from fml_engine.contract.compiled.jit import dtype_of, f64, u8


def test_nested_records_are_aligned():
    class Inner:
        value: f64

    class Outer:
        small: u8
        inner: Annotated[Inner, Inner]

    assert dtype_of(Outer).fields["inner"][1] == 8
