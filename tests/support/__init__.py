"""What the tests share: small worlds, made-up data and paths."""
