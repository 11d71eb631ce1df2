"""`listen` and `speak`, for any number of agents in one room."""
