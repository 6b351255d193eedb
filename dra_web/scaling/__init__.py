"""The stored scale-up policy, its endpoint and its pages."""
