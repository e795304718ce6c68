"""Rolling horizon evolution, with a file for each enhancement of Gaina et al. (CIG 2017).

Start at `evolution.py`. The enhancements are `bandit_mutation`, `statistical_tree`, `shift_buffer`
and `rollouts`.
"""
