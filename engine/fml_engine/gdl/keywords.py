"""The relations to which GDL gives a meaning, each as its name and its number of arguments."""

ROLE, INIT, TRUE, NEXT = ("role", 1), ("init", 1), ("true", 1), ("next", 1)
LEGAL, DOES, GOAL, TERMINAL = ("legal", 2), ("does", 2), ("goal", 2), ("terminal", 0)
DISTINCT, NOT = ("distinct", 2), ("not", 1)
KEYWORDS = ROLE, INIT, TRUE, NEXT, LEGAL, DOES, GOAL, TERMINAL, DISTINCT, NOT
BEFORE = "is before", 2  # in some fixed order of all terms; only rewritten rules have it
LISTS = ("base", 1), ("input", 2)  # of all fluents and moves, which grounding finds by itself
