import numpy as np

from fml_engine.contract.compiled import generator
from fml_engine.contract.compiled.jit import dtype_of
from fml_engine.contract.seeds import derive_seed


def test_the_generator_is_that_of_java():
    state = np.zeros(1, dtype_of(generator.Generator))[0]
    generator.reseed(state, 42)
    assert [generator.next_int(state, 10) for _ in range(5)] == [0, 3, 8, 4, 0]
    generator.reseed(state, 42)
    assert generator.next_double(state) == 0.7275636800328681


def test_derived_seeds_never_change():
    assert derive_seed(0, "play", 3, 0) == 1519071169
