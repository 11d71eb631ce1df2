"""`talk status --room`: a test of the user's own devices and room."""
