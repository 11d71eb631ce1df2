"""The engines that are behind a socket, one to a module. `net` has what they share."""
