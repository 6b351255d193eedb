"""HAMi's shared accelerators."""
