"""Who has the floor. Events and sample times go in, actions come out: no I/O, thread or clock."""
