"""HAMi's shared accelerators."""

from allocator.sharing.resource import CardResource

__all__ = ["CardResource"]
