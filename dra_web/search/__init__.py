"""The search in every page's header, its page and its endpoint."""
