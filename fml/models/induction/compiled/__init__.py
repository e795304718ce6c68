"""The kernel that feature selection spends its time in."""
