"""The learners that every kind of observation is tested with."""

import fml

MODEL_CLASSES = [fml.TreeModel, fml.RuleModel, fml.KnowledgeBaseModel, fml.BayesNetModel]
