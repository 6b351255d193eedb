"""The engine of dra-web: values in, values out."""
