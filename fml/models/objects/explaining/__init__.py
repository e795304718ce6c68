"""A fitted model of objects in words, tables and graphs.

`conditions` words the features, and `effects` the targets and their labels. `statements` joins
the two into a sentence for each rule, which `explanation` assembles. `networks` exports to pgmpy.
"""
