"""The bundled suite: one module for each benchmark, on the API that users have."""
