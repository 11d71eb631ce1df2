"""Speech to text. Each recognizer is a module here, and `registry` lists them."""
