"""What is made of an object model's tables besides trees: DataFrames, and estimators' answers."""

from typing import Any

import numpy as np
import pandas as pd

from fml.models.core.estimators import EstimatorAdapter
from fml.models.core.table import Condition, Table
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.schema import Schema, Target


def frame_of(schema: Schema, question: Target, table: Table) -> pd.DataFrame:
    words, names = Vocabulary(schema, question, {}), list[str]()
    for sensor in table.features:
        name = words.condition(Condition(sensor)) if sensor.bits else words.sensor(sensor)
        name += f", less {sensor.phase}, modulo {sensor.modulus}" * bool(sensor.modulus)
        names.append(f"{name} ({len(names)})" if name in names else name)
    labels = pd.Series(table.labels)
    return pd.DataFrame(table.values, columns=names).assign(
        target=labels.map(
            {it: effects.effect(schema, question, it) for it in labels.unique().tolist()}
        ),
        cases=labels.map(lambda label: table.subsample_weights.get(label, 1.0)),
    )


def oracle_of(estimator: Any, table: Table) -> tuple[list[int], EstimatorAdapter]:
    """Return the probes that a kernel is to read, and what it hands them to."""
    probes = list(dict.fromkeys(sensor.raw for sensor in table.features))
    places = [(sensor, probes.index(sensor.raw)) for sensor in table.features]

    def decode(words: bytes) -> np.ndarray:
        readings = np.frombuffer(words, np.int64)
        return np.array([sensor.values(readings[place]) for sensor, place in places], np.float32)

    return probes, EstimatorAdapter(
        estimator, table.values, table.labels, table.subsample_weights, None, decode
    )
