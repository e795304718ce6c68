"""A fitted model of objects in words, tables and graphs.

`conditions` words the features, and `effects` the targets and their labels. `statements` joins
the two into a sentence for each rule, and ranks them. `networks` exports a type to pgmpy, and
`variables` reads the training steps for the network of the whole model.
"""
