"""The parts of `fit_end_of_turn.py`."""
