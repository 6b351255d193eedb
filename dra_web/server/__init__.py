"""The processes behind `dra-web serve`."""
